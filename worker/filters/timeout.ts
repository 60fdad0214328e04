import { badRequest, timedOut } from "../../machinery/status.ts";
import type { RequestInfo } from "../endpoints/request/info.ts";
import type { Filter } from "./filter.ts";

const LONGEST_MS = 60_000;
const DURATION = /^[-+]?(0|([\d.]{1,20}(ns|us|µs|ms|s|m|h)){1,8})$/;
const UNITS: Readonly<Record<string, number>> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };

/** A client may ask for less, as Go's do with `timeout=32s`. */
function allowedMs({ url }: RequestInfo): number {
  const text = url.searchParams.get("timeout");
  if (!text) return LONGEST_MS;
  if (!DURATION.test(text)) throw badRequest("invalid timeout specified in the request URL: it must be like 32s");
  const parts = [...text.matchAll(/(?<![\d.])([\d.]+)(ms|s|m|h)/g)];
  const asked = parts.reduce((sum, [, amount, unit = ""]) => sum + Number(amount) * (UNITS[unit] ?? 0), 0);
  return Math.min(asked || LONGEST_MS, LONGEST_MS);
}

/** Bounds the time until the answer begins, so a watch may then go on for as long as it likes. */
export const timeout: Filter = async (c, next) => {
  const { promise: late, reject } = Promise.withResolvers<never>();
  const timer = setTimeout(
    () => reject(timedOut("request did not complete within the allotted timeout")),
    allowedMs(c.env.info),
  );
  try {
    await Promise.race([next(), late]);
  } finally {
    clearTimeout(timer);
  }
};
