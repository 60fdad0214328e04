// The records of what the server trusts: the original in `root`, its rollout, and each tenant's copy.

import { parseJson, printJson } from "../../machinery/json.ts";
import { unavailable } from "../../machinery/status.ts";
import { keyOf } from "../../machinery/store/keys.ts";
import { MAIN } from "../../machinery/store/placement.ts";
import { records, recordWrite } from "../../machinery/store/records.ts";
import type { Entry, Revision, Write } from "../../machinery/store/rpc.ts";
import { ROLLOUT_JOB, type Rollout, TRUST, TRUST_KEY, type Trust } from "../../machinery/trust.ts";
import type { Cluster } from "../contracts/cluster.ts";
import { rewriteRecord } from "../storage/rewrite-record.ts";

const ROLLOUT_KEY = keyOf(records("trust-rollout"), "", "self");

/** It changes often, so it is no part of the configuration. */
export function rolloutWrite(expected: Revision, rollout: Rollout): Write {
  const body = printJson(rollout);
  return { key: ROLLOUT_KEY, expected, value: { form: "record", body, bytes: body.length } };
}

export async function readRollout(root: Cluster): Promise<{ rollout: Rollout; revision: Revision } | undefined> {
  const [entry] = (await root.store(MAIN).read([ROLLOUT_KEY])).entries;
  return entry && { rollout: parseJson<Rollout>(entry.body), revision: entry.revision };
}

function rolloutOf(next: Trust, previous: Trust, earlier: Rollout | undefined): Rollout {
  const needed = [...(earlier?.needed ?? []), ...(next.current === previous.current ? [] : [previous.current])];
  const isUnfinished = earlier?.reencrypts && earlier.phase !== "Complete";
  // Retiring looks once more, before the operator takes the secret away for good.
  const reencrypts = isUnfinished || needed.length > 0 || next.retired.length > previous.retired.length;
  const progress = { after: "", pending: [], failed: [], tenants: 0, tenantsDone: 0, reencrypted: 0, unreadable: 0 };
  return { version: next.version, phase: "Announcing", reencrypts, needed, ...progress };
}

/** Commits a change together with the job that takes it to every tenant. `change` may run more than once. */
export async function changeTrust(root: Cluster, change: (trust: Trust) => Trust): Promise<Trust> {
  const main = root.store(MAIN);
  for (;;) {
    const [stored, progress] = (await main.read([TRUST_KEY, ROLLOUT_KEY])).entries as [Entry, Entry | undefined];
    const previous = parseJson<Trust>(stored.body);
    const next = change({ ...previous, version: previous.version + 1 });
    const rollout = rolloutOf(next, previous, progress && parseJson<Rollout>(progress.body));
    const writes = [
      recordWrite(TRUST_KEY, stored.revision, next, true),
      rolloutWrite(progress?.revision ?? 0, rollout),
    ];
    const { outcome } = await main.write(writes, [{ kind: ROLLOUT_JOB, key: "" }]);
    if (outcome === "committed") return root.trust;
    if (outcome !== "conflict") throw unavailable("the configuration of root is full");
  }
}

/** From here on every isolate judges the tenant's requests by it, and its open watches are judged again. */
export async function copyTrust(to: Cluster, trust: Trust): Promise<void> {
  if ((to.configuration.get<Trust>(TRUST, "", "self")?.version ?? 0) >= trust.version) return;
  await rewriteRecord<Trust>(to, TRUST, "self", (stored) =>
    stored && stored.version > trust.version ? stored : trust,
  );
}
