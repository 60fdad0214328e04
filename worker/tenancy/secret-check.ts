// No request is served and no job runs under a secret that does not fit the stored data.

import { secrets as secretObjects } from "../../apis/core/secrets.ts";
import type { Clock } from "../../machinery/clock.ts";
import { resourcePrefix } from "../../machinery/store/keys.ts";
import { MAIN } from "../../machinery/store/placement.ts";
import { recordWrite } from "../../machinery/store/records.ts";
import { type SecretId, TRUST, TRUST_KEY, type Trust } from "../../machinery/trust.ts";
import type { Cluster } from "../contracts/cluster.ts";
import { lacksSecret, type ServerSecrets, wrongSecret } from "../platform/secrets.ts";
import type { Clusters } from "../storage/cluster.ts";
import type { Encryption } from "../storage/encryption.ts";
import type { Directory } from "./directory.ts";
import { pageOfTenants } from "./pages.ts";
import { readRollout } from "./trust.ts";
import { visitTenant } from "./visit.ts";

interface CheckParts {
  readonly secrets: ServerSecrets;
  readonly encryption: Encryption;
  readonly clusters: Clusters;
  readonly directory: Directory;
  readonly now: Clock;
}

const SAMPLED_TENANTS = 20;
const SAMPLED_SECRETS = 5;

/** For each of a tenant's first Secrets, the secret that decrypts it, if any does. */
async function sample(
  { encryption }: CheckParts,
  cluster: Cluster,
  given: SecretId,
): Promise<(SecretId | undefined)[]> {
  const page = await cluster.store(MAIN).list({ prefix: resourcePrefix(secretObjects) }, { limit: SAMPLED_SECRETS });
  const entries = page.outcome === "page" ? page.entries : [];
  return Promise.all(
    entries.map(async ({ body }) => (await encryption.decrypt(given, cluster.address.id, body))?.secret),
  );
}

/** Data that is older than the record of trust tells its secret only by the Secrets that it holds. */
async function secretOfData(parts: CheckParts, root: Cluster, given: SecretId): Promise<SecretId> {
  const found = await sample(parts, root, given);
  for (const tenant of (await pageOfTenants(root, "", SAMPLED_TENANTS)).tenants) {
    if (found.some(Boolean)) break;
    // A damaged tenant must not keep the others from being served.
    const visit = visitTenant(parts.clusters, tenant, (cluster) => sample(parts, cluster, given));
    found.push(...((await visit.catch(() => undefined)) ?? []));
  }
  const fitting = found.length ? found.find(Boolean) : given;
  if (!fitting) throw wrongSecret("the stored Secrets do not decrypt. Give it the secret that they were written under");
  return fitting;
}

async function storedTrust(parts: CheckParts, root: Cluster, given: SecretId): Promise<Trust> {
  const stored = root.configuration.get<Trust>(TRUST, "", "self");
  if (stored) return stored;
  const first = await secretOfData(parts, root, given);
  const trust: Trust = {
    version: 0,
    createdAt: parts.now(),
    first,
    current: first,
    former: [],
    retired: [],
    cutoffs: [],
  };
  // If another isolate comes first, its record counts.
  const { outcome } = await root.store(MAIN).write([recordWrite(TRUST_KEY, 0, trust, false)]);
  return outcome === "conflict" ? storedTrust(parts, await root.latest(), given) : trust;
}

/** Throws a 503 that names the cause. Once it has passed, `secrets.areChecked` says so. */
export async function checkSecrets(parts: CheckParts): Promise<void> {
  const given = await parts.secrets.load();
  const root = await (await parts.directory.openRoot()).latest();
  const trust = await storedTrust(parts, root, given[0]);
  const needed = trust.version ? ((await readRollout(root))?.rollout.needed ?? []) : [];
  const missing = [trust.current, ...needed].find((id) => !given.includes(id));
  if (missing) throw lacksSecret(missing);
  // The server could work with the others, but the operator would go on keeping the wrong one safe.
  if (![trust.current, ...trust.former, ...trust.retired].includes(given[0])) throw lacksSecret(trust.current);
  parts.secrets.latest(trust);
}
