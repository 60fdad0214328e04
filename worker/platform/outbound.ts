import {
  CARRIAGE_HEADER,
  type Carriage,
  FAULT_HEADER,
  frontProxyName,
  OutboundError,
  type OutboundFault,
} from "../../machinery/outbound.ts";
import { messageOf } from "../../machinery/text.ts";
import { type Destination, destinationOf, type Policy, type Target } from "./destination.ts";

export { frontProxyName, OutboundError } from "../../machinery/outbound.ts";
export type { Target } from "./destination.ts";

export interface OutboundInit extends Pick<RequestInit, "method" | "headers" | "body" | "signal"> {
  readonly tenant: string;
  /** For the whole answer; for a stream, until its headers. */
  readonly timeoutMs: number;
  /** The answer is read whole, up to this size. With "stream" it is handed over unread, and may be a WebSocket. */
  readonly maxBytes: number | "stream";
  /** Awaited before more than a small answer is held, with how much may be until it is called again. */
  readonly makeRoom?: (bytes: number) => Promise<void>;
  /** PEM in base64, as the API holds it. */
  readonly caBundle?: string;
  readonly insecureSkipTlsVerify?: boolean;
  /** Headers to send with a client certificate for `frontProxyName(tenant)`, signed by the option `frontProxyCa`. */
  readonly frontProxy?: Carriage["identityHeaders"];
}

/** The one way to every URL that a tenant supplies. */
export interface Outbound {
  /** False on Cloudflare, where `caBundle`, `insecureSkipTlsVerify` and `frontProxy` have no effect. */
  readonly honoursCaBundle: boolean;
  /** Any status but a redirect is an answer. All else throws `OutboundError`. */
  fetch(target: Target, init: OutboundInit): Promise<Response>;
}

type Binding = Pick<Fetcher, "fetch">;

const SMALL_ANSWER_BYTES = 16 * 1024;
const REDIRECTS = [301, 302, 303, 307, 308];

/** `env` holds the operator's service bindings and, when self-hosted, the launcher's CARRIER. */
export function createOutbound(env: object, policy: Policy): Outbound {
  const bindings = env as Readonly<Record<string, Binding | undefined>>;
  const carrier = bindings.CARRIER;

  function send(destination: Destination, init: OutboundInit, signal: AbortSignal): Promise<Response> {
    const { method, headers, body } = init;
    const request: RequestInit = { method, headers, body, signal, redirect: "manual" };
    if (destination.binding !== undefined) {
      const binding = bindings[destination.binding];
      if (!binding) throw new OutboundError("unmapped", `the worker has no binding ${destination.binding}`);
      return binding.fetch(destination.url, request);
    }
    const needsCarrier = init.caBundle || init.insecureSkipTlsVerify || init.frontProxy || destination.serviceHost;
    if (carrier && needsCarrier) return carry(carrier, carriageOf(destination, init, policy), request);
    return fetch(destination.url, request);
  }

  return {
    honoursCaBundle: carrier !== undefined,
    async fetch(target, init) {
      const destination = destinationOf(target, init.tenant, policy);
      const { host } = new URL(destination.url);
      const timeout = new AbortController();
      const timer = setTimeout(() => timeout.abort(), init.timeoutMs);
      try {
        const signal = init.signal ? AbortSignal.any([timeout.signal, init.signal]) : timeout.signal;
        return await receive(await send(destination, init, signal), host, init);
      } catch (error) {
        if (error instanceof OutboundError) throw error;
        if (timeout.signal.aborted) {
          throw new OutboundError("timeout", `${host} did not answer within ${init.timeoutMs / 1000}s`);
        }
        throw new OutboundError("unreachable", `cannot reach ${host}: ${messageOf(error)}`);
      } finally {
        clearTimeout(timer);
      }
    },
  };
}

function carriageOf({ url, serviceHost, isMapped = false }: Destination, init: OutboundInit, policy: Policy): Carriage {
  return {
    url,
    allowPrivateAddresses: policy.allowPrivateAddresses || isMapped,
    caBundle: init.caBundle,
    // No public authority signs a name in `.svc`.
    serverName: init.caBundle ? serviceHost : undefined,
    insecureSkipTlsVerify: init.insecureSkipTlsVerify,
    clientName: init.frontProxy ? frontProxyName(init.tenant) : undefined,
    identityHeaders: init.frontProxy,
  };
}

async function carry(carrier: Binding, carriage: Carriage, request: RequestInit): Promise<Response> {
  const headers = new Headers(request.headers);
  headers.set(CARRIAGE_HEADER, encodeURIComponent(JSON.stringify(carriage)));
  const response = await carrier.fetch("http://carrier/", { ...request, headers });
  const fault = response.headers.get(FAULT_HEADER);
  if (fault) throw new OutboundError(fault as OutboundFault, await response.text());
  return response;
}

async function receive(response: Response, host: string, { maxBytes, makeRoom }: OutboundInit): Promise<Response> {
  if (REDIRECTS.includes(response.status)) {
    await response.body?.cancel();
    throw new OutboundError("redirect", `${host} answered with a redirect (${response.status}), which is not followed`);
  }
  if (maxBytes === "stream" || !response.body) return response;

  const chunks: Uint8Array<ArrayBuffer>[] = [];
  let size = 0;
  let room = SMALL_ANSWER_BYTES;
  for await (const chunk of response.body) {
    size += chunk.byteLength;
    if (size > maxBytes) throw new OutboundError("too-large", `the answer of ${host} is larger than ${maxBytes} bytes`);
    if (size > room) {
      room = Math.min(4 * size, maxBytes);
      await makeRoom?.(room);
    }
    chunks.push(chunk);
  }
  return new Response(await new Blob(chunks).arrayBuffer(), response);
}
