import { decodeJwt } from "jose/jwt/decode";
import { type Tenant, tenants } from "../../apis/tenancy/index.ts";
import { parseJson } from "../../machinery/json.ts";
import { TOKEN_ISSUER } from "../../machinery/root-token.ts";
import { resourcePrefix } from "../../machinery/store/keys.ts";
import { MAIN } from "../../machinery/store/placement.ts";
import type { Page } from "../../machinery/store/rpc.ts";
import type { Cluster } from "../contracts/cluster.ts";

/** edgeplane's own tokens name their tenant by its UID, and a ServiceAccount's by its name. */
export type Home = { readonly field: "metadata.uid" | "metadata.name"; readonly value: string };

function homeOf(token: string): Home | undefined {
  try {
    const { iss = "", aud, "kubernetes.io": account } = decodeJwt(token);
    if (iss === TOKEN_ISSUER) return { field: "metadata.uid", value: String(aud) };
    const name = account && /\/clusters\/([a-z\d-]{1,63})$/.exec(iss)?.[1];
    return name ? { field: "metadata.name", value: String(name) } : undefined;
  } catch {
    return undefined;
  }
}

/** The tenant that a token claims to be of, if that is another one. Nothing has been verified. */
export function foreignHomeOf({ identity, tenant }: Cluster, token: string): Home | undefined {
  const home = homeOf(token);
  return home?.value === (home?.field === "metadata.uid" ? identity : tenant.metadata.name) ? undefined : home;
}

export async function tenantAt(root: Cluster, { field, value }: Home): Promise<Tenant | undefined> {
  const range = { prefix: resourcePrefix(tenants), fields: [{ key: field, operator: "In", values: [value] }] } as const;
  const [entry] = ((await root.store(MAIN).list(range, { limit: 1 })) as Page).entries;
  return entry && parseJson<Tenant>(entry.body);
}
