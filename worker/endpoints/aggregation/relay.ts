import { badRequest } from "../../../machinery/status.ts";
import type { TenantInit } from "../../egress/egress.ts";
import { OutboundError } from "../../platform/outbound.ts";
import { Oversight } from "../long-running/lifetime.ts";
import type { Exchange } from "../request/call.ts";
import { JSON_TYPE } from "../request/media.ts";
import { isUpgrade } from "../watch/socket-sink.ts";
import { headersToReturn, headersToSend } from "./headers.ts";
import { type Nature, relayBody, relaySocket } from "./streams.ts";

/** Until the answer begins. */
const TIMEOUT_MS = 60_000;
/** An answer that is still flowing after this, such as a log that is followed, is overseen as a watch is. */
const OVERSEEN_AFTER_MS = 1000;

/** Spells out the very segments that were authorized, so that the other server cannot read them as another path. */
export function pathToSend({ info: { url } }: Exchange, segments: readonly string[]): string {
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

/** Streams a request to another server, and its answer back. Throws what `send` throws. */
export async function relay(
  exchange: Exchange,
  send: (init: TenantInit) => Promise<Response>,
  isStillRouted: () => boolean = () => true,
): Promise<Response> {
  const { request, info } = exchange;
  if (request.headers.has("upgrade") && !isUpgrade(request))
    throw badRequest("a proxied connection can be upgraded to a WebSocket only");
  const isWatch = info.verb === "watch";
  const isLasting = isWatch || isUpgrade(request);
  const oversight = new Oversight(exchange, isStillRouted);
  try {
    if (isLasting) await oversight.begin();
    const { method, body, signal } = request;
    const headers = headersToSend(request);
    const response = await send({ method, headers, body, signal, timeoutMs: TIMEOUT_MS, maxBytes: "stream" });
    if (response.status > 599) throw new OutboundError("unreachable", `${response.status} is no HTTP status`);
    const init = { status: response.status, headers: headersToReturn(response) };
    if (response.webSocket)
      return new Response(null, { ...init, webSocket: relaySocket(response.webSocket, oversight) });
    if (!response.body) {
      oversight.end();
      return new Response(null, init);
    }
    if (!isLasting) {
      const timer = setTimeout(() => oversight.begin().catch(oversight.end), OVERSEEN_AFTER_MS);
      oversight.onEnd(() => clearTimeout(timer));
    }
    return new Response(relayBody(response.body, oversight, isWatch ? watchNature(response) : "answer"), init);
  } catch (error) {
    oversight.end();
    throw error;
  }
}
