import { parseGoDuration } from "../../machinery/duration.ts";
import { badRequest, timedOut } from "../../machinery/status.ts";
import type { RequestInfo } from "../endpoints/request/info.ts";
import { stillHolding } from "../storage/configuration-scope.ts";
import type { EntranceFilter } from "./filter.ts";

const MAX_MS = 60_000;

/** A client may ask for less, as Go's do with `timeout=32s`. */
function allowedMs({ url }: RequestInfo): number {
  const text = url.searchParams.get("timeout");
  if (!text) return MAX_MS;
  const nanos = parseGoDuration(text);
  if (nanos === undefined) throw badRequest("invalid timeout specified in the request URL: it must be like 32s");
  return Math.min(Math.abs(Number(nanos)) / 1e6 || MAX_MS, MAX_MS);
}

/** Bounds the time until the answer begins, so a watch may then go on for as long as it likes. */
export async function withTimeout<T>(info: RequestInfo, work: () => Promise<T>): Promise<T> {
  const { promise: late, reject } = Promise.withResolvers<never>();
  const timer = setTimeout(
    () => reject(timedOut("request did not complete within the allotted timeout")),
    allowedMs(info),
  );
  const working = work();
  try {
    return await Promise.race([working, late]);
  } catch (error) {
    stillHolding(working).catch(() => {});
    throw error;
  } finally {
    clearTimeout(timer);
  }
}

export const timeout: EntranceFilter = async (c, next) => {
  let work: Promise<void> | undefined;
  try {
    await withTimeout(c.env.info, () => (work = next()));
  } catch (error) {
    // Work that has run out of time still has to give back its memory and its turn.
    if (work) c.env.waitUntil(work.catch(() => {}));
    throw error;
  }
};
