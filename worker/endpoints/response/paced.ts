import type { ApiCall } from "../request/call.ts";
import { Outflow, openBody } from "./outflow.ts";

/** An answer up to this size is handed to the runtime whole: a connection's own buffers take it. */
export const MAX_UNPACED_BYTES = 128 * 1024;
/** It is noticed within one check more. */
const WRITE_DEADLINE_MS = 25_000;
const BYTES_PER_MICROSECOND = 200;
const CHECK_MS = 5000;

const utf8 = new TextEncoder();

/** A body that `produce` sends as the client reads it. One that the client leaves unread is cut off. */
export function pacedBody(
  call: ApiCall,
  produce: (outflow: Outflow) => Promise<void>,
  length?: number,
): ReadableStream {
  const { share } = call.cluster;
  const body = openBody(length);
  const stream = share.openStream("answer");
  const place = share.requests.force(1);
  const outflow = new Outflow(share, stream, body);
  const cut = (): void => outflow.cut();
  let seen: number | undefined;
  let stalledMs = 0;
  const deadline = setInterval(() => {
    stream.renew();
    place.renew();
    stalledMs = seen !== undefined && seen === outflow.pendingWrite ? stalledMs + CHECK_MS : 0;
    seen = outflow.pendingWrite;
    if (stalledMs >= WRITE_DEADLINE_MS) cut();
  }, CHECK_MS);
  void stream.evicted.then(cut);
  call.request.signal.addEventListener("abort", cut);
  // A client that hangs up would otherwise end the request with its memory still held.
  call.waitUntil(
    produce(outflow)
      .then(() => outflow.finish(body.close))
      // Cutting the stream is the only way left to say that the answer is not whole.
      .catch(cut)
      .finally(() => {
        clearInterval(deadline);
        // The request can outlive its answer by many seconds.
        call.request.signal.removeEventListener("abort", cut);
        stream[Symbol.dispose]();
        place[Symbol.dispose]();
      }),
  );
  return body.readable;
}

/** A finished body, whose printing is charged here. A large one counts as its tenant's until the client has taken it. */
export function paced(call: ApiCall, body: string | Uint8Array): BodyInit {
  call.cluster.share.charge(body.length / BYTES_PER_MICROSECOND);
  if (body.length <= MAX_UNPACED_BYTES) return body;
  const bytes = typeof body === "string" ? utf8.encode(body) : body;
  return pacedBody(call, (outflow) => outflow.sendMade(bytes, { room: bytes.length }), bytes.length);
}
