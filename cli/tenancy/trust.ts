import { setTimeout as sleep } from "node:timers/promises";
import type { Client } from "../../client/index.ts";
import type { TrustStatus } from "../../machinery/trust.ts";
import { StatusLine } from "../status-line.ts";
import { printable } from "../table.ts";

type Rollout = NonNullable<TrustStatus["rollout"]>;

const POLL_MS = 250;

export function readTrust(root: Client): Promise<TrustStatus> {
  return root.request<TrustStatus>("/server/trust");
}

export function describeRollout({ phase, tenants, tenantsDone, reencrypted }: Rollout): string {
  if (phase === "Complete") return `all ${tenants} tenants are done, and ${reencrypted} Secrets were re-encrypted`;
  if (phase === "Announcing") return `${tenantsDone} of ${tenants} tenants have heard of the change`;
  return `re-encrypting: ${tenantsDone} of ${tenants} tenants are done, with ${reencrypted} Secrets so far`;
}

export function faultsOf({ failed, unreadable }: Rollout): string[] {
  return [
    ...failed.map(({ name, error }) => `tenant "${name}" is not done: ${printable(error)}`),
    ...(unreadable
      ? [`${unreadable} Secrets cannot be read under any secret; listing a tenant's Secrets names them`]
      : []),
  ];
}

/** Shows progress until the last change has reached every tenant. Throws once only failing tenants are left. */
export async function awaitRollout(root: Client): Promise<TrustStatus> {
  let text = "";
  const line = new StatusLine(() => text);
  try {
    for (; ; await sleep(POLL_MS)) {
      const status = await readTrust(root);
      const { rollout } = status;
      if (!rollout || rollout.phase === "Complete") return status;
      text = describeRollout(rollout);
      if (rollout.failed.length && rollout.tenantsDone + rollout.failed.length >= rollout.tenants)
        throw new Error(`${faultsOf(rollout).join("\n")}\nThe server keeps trying: see "edgeplane secret status".`);
    }
  } finally {
    line.end();
  }
}
