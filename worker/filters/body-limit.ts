import { MAX_BODY_BYTES } from "../endpoints/request/body.ts";
import type { EntranceFilter } from "./filter.ts";

const MAX_DISCARDED_BYTES = 4 * MAX_BODY_BYTES;

/**
 * `RequestBody` refuses a body over the limit without holding it. A client that is still sending would see a broken
 * connection instead of that refusal, or of any other, so what it sends is read and thrown away first.
 */
export const bodyLimit: EntranceFilter = async ({ env: { request } }, next) => {
  await next();
  if (request.bodyUsed || !request.body || request.body.locked) return;
  const length = Number(request.headers.get("content-length"));
  if (length > 0 && length <= MAX_DISCARDED_BYTES) await request.body.pipeTo(new WritableStream()).catch(() => {});
};
