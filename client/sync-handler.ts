import { createRemoteJWKSet, customFetch } from "jose/jwks/remote";
import { jwtVerify } from "jose/jwt/verify";
import { parseJson, printJson } from "../machinery/json.ts";
import { audienceOf, digestOf, SIGNATURE_HEADER, SIGNATURE_TYPE } from "../machinery/sync-signature.ts";
import { messageOf } from "../machinery/text.ts";
import type { ApiObject, Input, ResourceRef } from "./ref.ts";
import type { WithStatus } from "./runtime/reconciliation.ts";
import type { Fetch } from "./transport.ts";

/** What a sync function is told: the server's request, and two typed ways to deal with children. */
export type SyncRequest<T> = {
  parent: T;
  /** By `Kind.apiVersion`, and then by name. */
  children: Record<string, Record<string, ApiObject>>;
  finalizing: boolean;
  /** The tenant that the parent is in. */
  tenant: string;
  /** The children of one kind, by name. */
  childrenOf<Child extends ApiObject>(ref: ResourceRef<Child>): Record<string, Child | undefined>;
  /** A child for the answer. */
  child<Child extends ApiObject>(ref: ResourceRef<Child>, object: Input<Child>): Input<ApiObject>;
};

export type SyncAnswer<T extends WithStatus> = {
  status?: Input<T["status"]>;
  /** All that the parent should have. Any other is deleted. */
  children?: readonly object[];
  resyncAfterSeconds?: number;
  finalized?: boolean;
};

export type SyncOptions<T extends WithStatus, Env> = {
  /** The name of the WebhookController. */
  name: string;
  /** The URL of the tenant that has the WebhookController. Its public keys are fetched from there. */
  server: string;
  /** Fetches those keys, such as through a service binding in `env`. */
  fetch?: (request: Request, env: Env) => ReturnType<Fetch>;
  /** Gives the parent its type. */
  for?: ResourceRef<T>;
  sync(request: SyncRequest<T>, env: Env): SyncAnswer<T> | Promise<SyncAnswer<T>>;
};

/** A key that was rotated in signs at once. */
const REFETCH_AFTER_MS = 1000;
const CLOCK_TOLERANCE_SECONDS = 30;

function requestOf<T>(body: string): SyncRequest<T> {
  const sent = parseJson<SyncRequest<T>>(body);
  return {
    ...sent,
    // Without a prototype, a child named `constructor` is absent until it exists.
    childrenOf: ({ kind, apiVersion }) => Object.assign(Object.create(null), sent.children[`${kind}.${apiVersion}`]),
    child: ({ apiVersion, kind }, object) => ({ ...(object as object), apiVersion, kind }),
  };
}

/** Makes a `fetch` handler of a sync function. It answers 401 to any call that the server has not signed for this controller. */
export function syncHandler<T extends WithStatus, Env = unknown>(
  options: SyncOptions<T, Env>,
): (request: Request, env?: Env) => Promise<Response> {
  const url = new URL(`${options.server.replace(/\/$/, "")}/openid/v1/jwks`);
  const fetchKeys = options.fetch ?? ((request: Request) => fetch(request));
  let bindings: Env;
  const keys = createRemoteJWKSet(url, {
    cooldownDuration: REFETCH_AFTER_MS,
    [customFetch]: async (href, { signal }) => fetchKeys(new Request(href, { signal }), bindings),
  });

  /** The body is read only once the caller is known. */
  async function signedBody(request: Request): Promise<string> {
    const signature = request.headers.get(SIGNATURE_HEADER);
    if (!signature) throw new Error(`it has no header ${SIGNATURE_HEADER}`);
    const claims = { typ: SIGNATURE_TYPE, audience: audienceOf(options.name), clockTolerance: CLOCK_TOLERANCE_SECONDS };
    const { payload } = await jwtVerify(signature, keys, claims);
    const body = await request.text();
    if (payload.sha256 !== (await digestOf(body))) throw new Error("the body is not the one that was signed");
    return body;
  }

  return async (request, env) => {
    bindings = env as Env;
    let body: string;
    try {
      body = await signedBody(request);
    } catch (error) {
      return new Response(`cannot verify the call with the keys at ${url}: ${messageOf(error)}`, { status: 401 });
    }
    try {
      const answer = await options.sync(requestOf(body), env as Env);
      return new Response(printJson(answer), { headers: { "Content-Type": "application/json" } });
    } catch (error) {
      return new Response(messageOf(error), { status: 500 });
    }
  };
}
