import { type FieldErrors, invalid } from "../../machinery/field-errors.ts";
import type { Resource } from "../../machinery/resource.ts";
import { defineResource } from "../define.ts";
import type { SelfSubjectReview, TokenRequest, TokenReview } from "../generated/authentication.v1.ts";

const GROUP = "authentication.k8s.io";
const USUAL_TOKEN_SECONDS = 3600;
const MIN_TOKEN_SECONDS = 600;
export const MAX_TOKEN_SECONDS = 2 ** 32;

/** Not a resource of its own: it is posted to the subresource `token` of a ServiceAccount or a Tenant. */
export const tokenRequests = defineResource<TokenRequest>({
  group: GROUP,
  kind: "TokenRequest",
  names: { plural: "tokenrequests" },
  scope: "Namespaced",
  verbs: [],
  defaults: (request) => ({
    ...request,
    spec: { ...request.spec, expirationSeconds: request.spec.expirationSeconds ?? USUAL_TOKEN_SECONDS },
  }),
});

export function* validateTokenRequest({ spec: { expirationSeconds } }: TokenRequest): FieldErrors {
  const field = "spec.expirationSeconds";
  if (Number(expirationSeconds) < MIN_TOKEN_SECONDS)
    yield invalid(field, expirationSeconds, "may not specify a duration less than 10 minutes");
  if (Number(expirationSeconds) > MAX_TOKEN_SECONDS)
    yield invalid(field, expirationSeconds, "may not specify a duration larger than 2^32 seconds");
}

export const resources: Resource[] = [
  defineResource<SelfSubjectReview>({
    group: GROUP,
    kind: "SelfSubjectReview",
    names: { plural: "selfsubjectreviews" },
    scope: "Cluster",
    verbs: ["create"],
  }),
  defineResource<TokenReview>({
    group: GROUP,
    kind: "TokenReview",
    names: { plural: "tokenreviews" },
    scope: "Cluster",
    verbs: ["create"],
  }),
];
