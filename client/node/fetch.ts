import { Agent as HttpAgent, request as http, type IncomingMessage } from "node:http";
import { Agent as HttpsAgent, request as https, type RequestOptions } from "node:https";
import { Readable } from "node:stream";

export type Tls = Pick<
  RequestOptions,
  "ca" | "cert" | "key" | "rejectUnauthorized" | "servername" | "allowPartialTrustChain"
>;

const BODILESS = [204, 205, 304];
/** workerd drops an idle connection after 5 s, as Node does by default: a request sent at that moment would be lost. */
const POOL = { keepAlive: true, timeout: 4000 };
const PLAIN = { send: http, agent: new HttpAgent(POOL) };
const SECURE = { send: https, agent: new HttpsAgent(POOL) };

/** A request's signal follows its caller's only for as long as the request has not been collected. */
const beingAnswered = new WeakMap<IncomingMessage, Request>();

function toResponse(message: IncomingMessage): Response {
  const { statusCode: status = 500, headersDistinct } = message;
  const headers = new Headers();
  for (const [name, values = []] of Object.entries(headersDistinct))
    for (const value of values) headers.append(name, value);
  if (!BODILESS.includes(status)) return new Response(Readable.toWeb(message) as ReadableStream, { status, headers });
  message.resume();
  return new Response(null, { status, headers });
}

/** Node's own `fetch` takes no TLS settings. This one follows no redirect, so credentials stay with their server. */
export async function fetchWithTls(request: Request, tls: Tls, extraHeaders: NodeJS.Dict<string[]>): Promise<Response> {
  const { url, method, signal } = request;
  const body = request.body ? Buffer.from(await request.arrayBuffer()) : undefined;
  // Node frames the body of a DELETE only if it is told the length.
  const length = body && { "content-length": body.length };
  const headers = { ...Object.fromEntries(request.headers), ...extraHeaders, ...length };
  const { send, agent } = url.startsWith("https:") ? SECURE : PLAIN;
  const message = await new Promise<IncomingMessage>((resolve, reject) => {
    send(url, { ...tls, agent, method, headers, signal }, resolve)
      .on("error", reject)
      .end(body);
  });
  beingAnswered.set(message, request);
  return toResponse(message);
}
