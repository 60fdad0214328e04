import type { Json } from "../../../machinery/json.ts";
import type { User } from "../../../machinery/object.ts";
import { MASTERS } from "../../auth/rbac/access.ts";
import type { SigningKeys } from "../../auth/tokens/signing-keys.ts";
import type { Backend } from "../../config/api-services.ts";
import type { Call } from "../../contracts/call.ts";
import type { Egress, TenantInit } from "../../egress/egress.ts";
import { OutboundError } from "../../platform/outbound.ts";
import { ASSERTION_HEADER, remoteHeaders, signAssertion } from "./identity.ts";

/** Who asks for discovery and OpenAPI, as in Kubernetes. */
export const AGGREGATOR: User = { username: "system:kube-aggregator", groups: [MASTERS] };

/** A document that every backend serves, and what is kept of it. */
export interface Document<T> {
  readonly limits: Pick<TenantInit, "timeoutMs" | "maxBytes">;
  path(backend: Backend): string;
  /** Throws on what is malformed. */
  extract(json: Json, backend: Backend): T | Promise<T>;
}

/** Calls the servers that a tenant's APIServices name. Every method throws `OutboundError` if there is no answer. */
export class Aggregator {
  readonly #egress: Egress;
  readonly #keys: SigningKeys;

  constructor(egress: Egress, keys: SigningKeys) {
    this.#egress = egress;
    this.#keys = keys;
  }

  async send(call: Call, backend: Backend, user: User, path: string, init: TenantInit): Promise<Response> {
    const headers = new Headers(init.headers);
    headers.set(ASSERTION_HEADER, await signAssertion(this.#keys, call, backend, user));
    const { service, caBundle, insecureSkipTLSVerify: insecureSkipTlsVerify } = backend;
    const trust = { caBundle, insecureSkipTlsVerify, frontProxy: remoteHeaders(user) };
    return this.#egress.fetch(call, { service: { ...service, path } }, { ...init, ...trust, headers });
  }

  /** Reads one of a backend's own documents. */
  async read<T>(call: Call, backend: Backend, document: Document<T>): Promise<T> {
    const path = document.path(backend);
    const fault = (what: string): Error => new OutboundError("unreachable", `GET ${path} ${what}`);
    const init = { ...document.limits, headers: { accept: "application/json" } };
    const response = await this.send(call, backend, AGGREGATOR, path, init);
    if (!response.ok) throw fault(`answered with status ${response.status}`);
    const json = await response.json<Json>().catch(() => Promise.reject(fault("did not answer with JSON")));
    try {
      return await document.extract(json, backend);
    } catch (error) {
      throw fault(`answered with a malformed document: ${error}`);
    }
  }
}
