// What crosses a proxy, in either direction.
import { offeredProtocols } from "../request/bearer.ts";

/** Credentials, claims to an identity or an address, and what concerns one connection alone. */
const WITHHELD =
  /^(authorization|cookie|forwarded|x-real-ip|true-client-ip|host|connection|keep-alive|te|trailer|transfer-encoding|expect|content-length|(impersonate|x-remote|x-forwarded|edgeplane|proxy|cf|sec-websocket)-.*)$/;

/** Any other could set a cookie, widen a service worker's scope or change a policy of our origin. */
const RETURNED = [
  "accept-ranges",
  "allow",
  "content-disposition",
  "content-encoding",
  "content-language",
  "content-range",
  "content-type",
  "etag",
  "last-modified",
  "retry-after",
  "sec-websocket-protocol",
  "warning",
];

export function headersToSend(request: Request): Headers {
  // Some servers read an underscore as a hyphen.
  const headers = new Headers([...request.headers].filter(([name]) => !WITHHELD.test(name.replaceAll("_", "-"))));
  const protocols = offeredProtocols(request).others;
  if (protocols.length) headers.set("sec-websocket-protocol", protocols.join(", "));
  headers.set("accept-encoding", "identity");
  return headers;
}

/** Whatever the answer holds, no browser runs it with the rights of our origin, as a page or as a script. */
export function headersToReturn(response: Response): Headers {
  const headers = new Headers([...response.headers].filter(([name]) => RETURNED.includes(name)));
  if (/script/i.test(headers.get("content-type") ?? "")) headers.set("content-type", "text/plain; charset=utf-8");
  headers.set("content-security-policy", "sandbox; default-src 'none'");
  headers.set("x-content-type-options", "nosniff");
  // Compression would hold small events back.
  headers.set("cache-control", "no-cache, private, no-transform");
  if (!response.webSocket && !headers.has("content-encoding")) headers.set("content-encoding", "identity");
  return headers;
}
