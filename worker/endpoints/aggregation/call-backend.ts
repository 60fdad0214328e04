import type { Json } from "../../../machinery/json.ts";
import type { User } from "../../../machinery/object.ts";
import { MASTERS } from "../../auth/rbac/access.ts";
import type { Backend } from "../../config/api-services.ts";
import type { Call } from "../../contracts/call.ts";
import { fetchFor, type TenantInit } from "../../egress/egress.ts";
import { OutboundError } from "../../platform/outbound.ts";
import { ASSERTION_HEADER, remoteHeaders, signAssertion } from "./identity.ts";

/** Who asks for discovery and OpenAPI, as in Kubernetes. */
export const AGGREGATOR: User = { username: "system:kube-aggregator", groups: [MASTERS] };

export type Limits = Pick<TenantInit, "timeoutMs" | "maxBytes">;

/** Throws `OutboundError` if there is no answer. */
export async function callBackend(
  call: Call,
  backend: Backend,
  user: User,
  path: string,
  init: TenantInit,
): Promise<Response> {
  const headers = new Headers(init.headers);
  headers.set(ASSERTION_HEADER, await signAssertion(call, backend, user));
  return fetchFor(
    call,
    { service: { ...backend.service, path } },
    {
      ...init,
      headers,
      caBundle: backend.caBundle,
      insecureSkipTlsVerify: backend.insecureSkipTLSVerify,
      frontProxy: remoteHeaders(user),
    },
  );
}

/** Reads one of a backend's own documents. Throws `OutboundError` unless it is there, and is JSON. */
export async function readDocument(call: Call, backend: Backend, path: string, limits: Limits): Promise<Json> {
  const response = await callBackend(call, backend, AGGREGATOR, path, {
    ...limits,
    headers: { accept: "application/json" },
  });
  if (!response.ok) throw new OutboundError("unreachable", `GET ${path} answered with status ${response.status}`);
  return response.json<Json>().catch(() => {
    throw new OutboundError("unreachable", `GET ${path} did not answer with JSON`);
  });
}
