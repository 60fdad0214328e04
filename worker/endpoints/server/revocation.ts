import * as v from "valibot";
import { MAX_TOKEN_SECONDS } from "../../../apis/authentication/index.ts";
import { timestamp } from "../../../machinery/object.ts";
import { ROOT_TENANT } from "../../../machinery/root-token.ts";
import { badRequest, StatusError } from "../../../machinery/status.ts";
import { FOREIGN_TOKEN } from "../../../machinery/trust.ts";
import type { Authenticator } from "../../auth/authenticator.ts";
import { TokenRefused } from "../../auth/tokens/credential.ts";
import { revoke } from "../../auth/tokens/revocations.ts";
import { type Call, internalCall } from "../../contracts/call.ts";
import type { Clusters } from "../../storage/cluster.ts";
import { foreignHomeOf, type Home, tenantAt } from "../../tenancy/token-home.ts";
import { visitTenant } from "../../tenancy/visit.ts";
import type { ApiCall } from "../request/call.ts";
import { readWish } from "../request/wish.ts";

export interface RevocationParts {
  readonly authenticator: Authenticator;
  readonly clusters: Clusters;
}

type Revoked = { readonly id: string; readonly tenant?: string; readonly rememberedUntil: string };

const revocationWish = v.union(
  [v.strictObject({ token: v.string() }), v.strictObject({ id: v.pipe(v.string(), v.uuid()) })],
  "must have either a token or an id, which is a UUID",
);

async function revokeId({ cluster }: Call, id: string, expiresAt: number): Promise<Revoked> {
  await revoke(cluster, id, expiresAt);
  return { id, tenant: cluster.tenant.metadata.name, rememberedUntil: timestamp(expiresAt) };
}

async function revokeHere({ authenticator }: RevocationParts, call: Call, token: string): Promise<Revoked> {
  const { signed, expiresAt } = await authenticator.read(call, token).catch((error) => {
    throw error instanceof TokenRefused ? badRequest(`the token is no good as it is: ${error.message}`) : error;
  });
  if (!signed) throw badRequest("only its own issuer can revoke an OIDC token");
  return revokeId(call, signed.id, expiresAt);
}

/** Only `root` knows of other tenants. Any other can say no more than the token does. */
async function revokeAt(parts: RevocationParts, call: Call, token: string, home: Home): Promise<Revoked> {
  const isNamed = home.field === "metadata.name" || home.value === ROOT_TENANT;
  const owner = `the tenant ${isNamed ? "" : "with the UID "}${JSON.stringify(home.value.slice(0, 63))}`;
  if (call.cluster.address.id !== ROOT_TENANT)
    throw new StatusError(400, FOREIGN_TOKEN, `the token belongs to ${owner}: revoke it there, or in root`);
  const tenant = await tenantAt(call.cluster, home);
  const revoked =
    tenant &&
    (await visitTenant(parts.clusters, tenant, (cluster) => revokeHere(parts, internalCall(cluster, call), token)));
  if (!revoked) throw badRequest(`the token belongs to ${owner}, which this server does not have`);
  return revoked;
}

export async function serveRevocation(parts: RevocationParts, call: ApiCall): Promise<Response> {
  const wish = await readWish(call, revocationWish);
  const created = (revoked: Revoked): Response => Response.json(revoked, { status: 201 });
  // An id does not tell how long its token lasts.
  if ("id" in wish) return created(await revokeId(call, wish.id.toLowerCase(), call.now() + MAX_TOKEN_SECONDS * 1000));
  const home = foreignHomeOf(call.cluster, wish.token);
  return created(await (home ? revokeAt(parts, call, wish.token, home) : revokeHere(parts, call, wish.token)));
}
