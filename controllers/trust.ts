// Takes a change of what the server trusts to every tenant, and then re-encrypts what a former secret encrypted.

import { type Tenant, tenants } from "../apis/tenancy/index.ts";
import { addressOfTenant } from "../apis/tenancy/record.ts";
import type { Clock } from "../machinery/clock.ts";
import type { Controller } from "../machinery/controller.ts";
import { ROOT_TENANT } from "../machinery/root-token.ts";
import type { Revision } from "../machinery/store/rpc.ts";
import { messageOf } from "../machinery/text.ts";
import { ROLLOUT_JOB, type Rollout, TRUST, type Trust } from "../machinery/trust.ts";

/** `after` is where the tenant's next step starts; absent once it is done. */
export type Reencrypted = { readonly after?: string; readonly reencrypted: number; readonly unreadable: number };

/** What these controllers of `root` do with the stores. */
export interface TrustUpkeep {
  read(): Promise<{ rollout: Rollout; revision: Revision } | undefined>;
  /** It loses to a later change, which starts over. */
  save(revision: Revision, rollout: Rollout): Promise<void>;
  tenantsAfter(name: string, limit: number): Promise<{ names: string[]; isLast: boolean; total: number }>;
  /** Gives the tenant its copy. Like `reencrypt`, it does nothing if the Tenant is gone. */
  announce(name: string): Promise<void>;
  /** Does one page. */
  reencrypt(name: string, after: string | undefined): Promise<Reencrypted>;
}

type Context = { readonly trust: TrustUpkeep; readonly now: Clock };
type Pending = Rollout["pending"][number];

/** A tenant that is being re-encrypted has a page in memory. */
const AT_ONCE = { Announcing: 32, Reencrypting: 4, Complete: 0 };
const RETRY_MS = 10_000;
/** Bounds the record. With this many, the rollout waits until some succeed. */
const MAX_FAILED = 500;
const NOTHING: Reencrypted = { reencrypted: 0, unreadable: 0 };

async function withMoreTenants(trust: TrustUpkeep, rollout: Rollout): Promise<Rollout> {
  const { after, pending, phase, failed } = rollout;
  const room = AT_ONCE[phase] - pending.length;
  if (after === null || room <= 0 || failed.length >= MAX_FAILED) return rollout;
  const { names, isLast, total } = await trust.tenantsAfter(after, room);
  const added = after === "" ? [ROOT_TENANT, ...names] : names;
  return {
    ...rollout,
    after: isLast ? null : (names.at(-1) ?? null),
    tenants: after === "" ? total + 1 : rollout.tenants,
    pending: [...pending, ...added.map((name) => ({ name }))],
  };
}

async function step(trust: TrustUpkeep, { phase }: Rollout, { name, after }: Pending): Promise<Reencrypted> {
  await trust.announce(name);
  return phase === "Reencrypting" ? trust.reencrypt(name, after) : NOTHING;
}

/** One step for each pending tenant, or for as many as may go at once. One that fails holds up no other. */
async function advanced(trust: TrustUpkeep, rollout: Rollout): Promise<Rollout> {
  const pending = [...rollout.pending];
  const taken = pending.splice(0, AT_ONCE[rollout.phase]);
  let { failed, tenantsDone, reencrypted, unreadable } = rollout;
  await Promise.all(
    taken.map(async ({ name, after }) => {
      try {
        const done = await step(trust, rollout, { name, after });
        reencrypted += done.reencrypted;
        unreadable += done.unreadable;
        if (done.after) pending.push({ name, after: done.after });
        else tenantsDone++;
        failed = failed.filter((one) => one.name !== name);
      } catch (error) {
        failed = [...failed.filter((one) => one.name !== name), { name, error: messageOf(error).slice(0, 300) }];
      }
    }),
  );
  return { ...rollout, pending, failed, tenantsDone, reencrypted, unreadable };
}

/** Re-encryption announces as it goes, so it takes over the tenants that failed before. */
function afterPhase(rollout: Rollout): Rollout {
  if (rollout.phase === "Announcing" && rollout.reencrypts && rollout.after === null)
    return { ...rollout, phase: "Reencrypting", after: "", failed: [], tenantsDone: 0 };
  const { after, failed, tenantsDone } = rollout;
  // Tenants have come and gone since they were counted.
  const tenants = after === null ? tenantsDone + failed.length : rollout.tenants;
  if (failed.length) return { ...rollout, tenants, pending: failed.map(({ name }) => ({ name })) };
  return { ...rollout, phase: "Complete", needed: [], tenants };
}

export const trustRollout: Controller<Context> = {
  name: ROLLOUT_JOB,
  triggers: () => [],
  async reconcile(_key, { trust, now }) {
    const stored = await trust.read();
    if (!stored || stored.rollout.phase === "Complete") return undefined;
    const rollout = await advanced(trust, await withMoreTenants(trust, stored.rollout));
    const isThrough = !rollout.pending.length && (rollout.after === null || rollout.failed.length >= MAX_FAILED);
    const next = isThrough ? afterPhase(rollout) : rollout;
    await trust.save(stored.revision, next);
    if (next.phase === "Complete") return undefined;
    return now() + (isThrough && next.failed.length ? RETRY_MS : 0);
  },
};

/** Stores that are made after a change have missed its rollout. */
export const trustCopy: Controller<Context> = {
  name: "trust-copy",
  runsBeforeAnswer: true,
  triggers({ resource, previous, next, configuration }) {
    if (resource !== tenants || !next || !configuration.get<Trust>(TRUST, "", "self")?.version) return [];
    const hasNewStores = !previous || addressOfTenant(previous as Tenant).id !== addressOfTenant(next as Tenant).id;
    return hasNewStores ? [{ key: next.metadata.name ?? "" }] : [];
  },
  reconcile: (name, { trust }) => trust.announce(name).then(() => undefined),
};
