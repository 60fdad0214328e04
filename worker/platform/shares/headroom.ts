// The pools' sizes add up to more than an isolate has. They hold in full only while little else is in memory.

const MIB = 1024 * 1024;
/** Of an isolate's 128 MB, what the code and the collector leave. */
const USABLE_BYTES = 92 * MIB;
const WATCH_BYTES = 7 * 1024;
const REQUEST_BYTES = 16 * 1024;
/** Parsed and compiled, configuration takes this many times its text. */
const CONFIGURATION_FACTOR = 3;
const LEAST_PART = 0.25;

/** What an isolate holds for as long as clients like. */
export type Standing = { readonly watches: number; readonly configurationBytes: number };

function leftBy({ watches, configurationBytes }: Standing): number {
  return USABLE_BYTES - watches * WATCH_BYTES - configurationBytes * CONFIGURATION_FACTOR;
}

function asPart(bytes: number, wanted: number): number {
  return Math.max(LEAST_PART, Math.min(1, bytes / wanted));
}

/** Requests may take all but the least that the pools of bytes get. */
export function partForRequests(standing: Standing, maxRequests: number, poolBytes: number): number {
  return asPart(leftBy(standing) - LEAST_PART * poolBytes, maxRequests * REQUEST_BYTES);
}

export function partForPools(standing: Standing, requests: number, poolBytes: number): number {
  return asPart(leftBy(standing) - requests * REQUEST_BYTES, poolBytes);
}
