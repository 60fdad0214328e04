import type { TokenRequest } from "../../apis/generated/authentication.v1.ts";
import { builtinType } from "../../apis/types.ts";
import { timestamp } from "../../machinery/object.ts";
import { notFound } from "../../machinery/status.ts";
import { signAdminToken } from "../auth/tokens.ts";
import { readObject } from "../endpoints/decode.ts";
import { respond } from "../endpoints/respond.ts";
import type { Handler } from "../endpoints/verbs.ts";
import { getObject } from "../registry/list.ts";
import type { Shape } from "../registry/shape.ts";

const API_VERSION = "authentication.k8s.io/v1";
const shape: Shape<TokenRequest> = {
  apiVersion: API_VERSION,
  kind: "TokenRequest",
  type: builtinType(API_VERSION, "TokenRequest"),
};

/** A token of the tenant's administrator. */
export const tenantToken: Handler = async (exchange, { resource, name }) => {
  const request = await readObject(exchange, shape, "Warn");
  const tenant = await getObject(exchange, resource, "", name);
  if (!tenant) throw notFound(resource, name);
  const expiresAt = Date.now() + Number(request.spec.expirationSeconds ?? 3600) * 1000;
  const token = await signAdminToken(exchange.runtime.secret, tenant.metadata.uid ?? "", expiresAt);
  return respond(exchange, shape, { ...request, status: { token, expirationTimestamp: timestamp(expiresAt) } }, 201);
};
