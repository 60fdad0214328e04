import type { Configuration } from "../../../machinery/configuration.ts";
import { badRequest } from "../../../machinery/status.ts";
import { resourcePrefix } from "../../../machinery/store/keys.ts";
import { MAIN } from "../../../machinery/store/placement.ts";
import { records } from "../../../machinery/store/records.ts";
import type { Stream } from "../../contracts/share.ts";
import type { TenantInit } from "../../egress/egress.ts";
import { OutboundError } from "../../platform/outbound.ts";
import { StreamAuthorizer } from "../long-running/authorizer.ts";
import { limitLifetime, onAbort } from "../long-running/lifetime.ts";
import type { ApiCall } from "../request/call.ts";
import { JSON_TYPE } from "../request/media.ts";
import { isUpgrade } from "../watch/socket-sink.ts";
import { headersToReturn, headersToSend } from "./headers.ts";
import { type Nature, relayBody, relaySocket } from "./streams.ts";

/** Until the answer begins. */
const TIMEOUT_MS = 60_000;
/** An answer that is still flowing after this, such as a log that is followed, is supervised as a watch is. */
const SUPERVISED_AFTER_MS = 1000;

/** Spells out the very segments that were authorized, so that the other server cannot read them as another path. */
export function pathToSend({ info: { url } }: ApiCall, segments: readonly string[]): string {
  if (segments.some((segment) => segment === "." || segment === ".."))
    throw badRequest('a proxied path may not have "." or ".." as a segment');
  const path = segments.map((segment) => `/${encodeURI(segment).replace(/[?#]/g, encodeURIComponent)}`).join("");
  // Go drops a parameter that has a semicolon or a bad escape, even the selector that the request was allowed for.
  const query = url.search.replace(/;|%(?![\da-f]{2})/gi, encodeURIComponent);
  return path + (url.pathname.endsWith("/") ? "/" : "") + query;
}

function watchNature({ headers }: Response): Nature {
  return headers.get("content-type")?.startsWith(JSON_TYPE) ? "json-watch" : "watch";
}

type IsStillRouted = (configuration: Configuration) => boolean;

/** Takes one of the tenant's watches, on a range with nothing in it: the store still tells it of every revocation. */
async function supervise(call: ApiCall, ending: AbortController, isStillRouted: IsStillRouted): Promise<Stream> {
  const end = (): void => ending.abort();
  call.cluster.share.admitWatch();
  const stream = call.cluster.share.openStream("watch");
  void stream.evicted.then(end);
  onAbort(ending.signal, () => stream[Symbol.dispose]());
  const source = call.cluster.store(MAIN).watch({ prefix: resourcePrefix(records("nothing")) });
  const authorizer = new StreamAuthorizer(call);
  async function follow(): Promise<void> {
    while (!ending.signal.aborted) {
      const frames = await source.take();
      if (!authorizer.isInDoubt(frames)) continue;
      if ((await authorizer.judge(frames, ({ cluster }) => isStillRouted(cluster.configuration))) !== "served") return;
    }
  }
  onAbort(ending.signal, () => source.close());
  await source.connect();
  limitLifetime(call, ending, () => {
    stream.renew();
    source.checkLiveness();
  });
  onAbort(call.request.signal, end);
  // If the store cannot be heard, nobody vouches for the caller any more.
  // A client that hangs up would otherwise end the request with its stream still counted.
  call.waitUntil(follow().then(end, end));
  return stream;
}

/** Streams a request to another server, and its answer back. Throws what `send` throws. */
export async function relay(
  call: ApiCall,
  send: (init: TenantInit) => Promise<Response>,
  isStillRouted: IsStillRouted = () => true,
): Promise<Response> {
  const { request, info } = call;
  if (request.headers.has("upgrade") && !isUpgrade(request))
    throw badRequest("a proxied connection can be upgraded to a WebSocket only");
  const isWatch = info.verb === "watch";
  const isLasting = isWatch || isUpgrade(request);
  const ending = new AbortController();
  try {
    const stream = isLasting ? await supervise(call, ending, isStillRouted) : undefined;
    const { method, body, signal } = request;
    const headers = headersToSend(request);
    const response = await send({ method, headers, body, signal, timeoutMs: TIMEOUT_MS, maxBytes: "stream" });
    if (response.status > 599) throw new OutboundError("unreachable", `${response.status} is no HTTP status`);
    const init = { status: response.status, headers: headersToReturn(response) };
    if (response.webSocket)
      return new Response(null, { ...init, webSocket: relaySocket(response.webSocket, ending, stream) });
    if (!response.body) {
      ending.abort();
      return new Response(null, init);
    }
    if (!isLasting) {
      const timer = setTimeout(
        () => supervise(call, ending, isStillRouted).catch(() => ending.abort()),
        SUPERVISED_AFTER_MS,
      );
      onAbort(ending.signal, () => clearTimeout(timer));
    }
    return new Response(relayBody(response.body, ending, isWatch ? watchNature(response) : "answer"), init);
  } catch (error) {
    ending.abort();
    throw error;
  }
}
