// All that follows from one consumer's binding to one export, on both sides.

import { BINDING_JOB, printExportName } from "../../apis/kcp/bindings.ts";
import { boundExportIn } from "../../apis/kcp/bound.ts";
import { MAIN } from "../../machinery/store/placement.ts";
import { type Call, internalCall } from "../contracts/call.ts";
import type { Cluster } from "../contracts/cluster.ts";
import { holdingConfigurations } from "../storage/configuration-scope.ts";
import { StaleConfiguration, TenantGone } from "../storage/errors.ts";
import { queueJobs } from "../storage/queue.ts";
import { Binder, type Outcome } from "./binder.ts";
import { Copier, type CopierParts } from "./copier.ts";
import { NOT_ALLOWED } from "./entry.ts";
import { feedsOf } from "./feeds.ts";
import { type SharingParts, unlessOutOfService } from "./parts.ts";
import { type Link, setRegistered } from "./register.ts";

const MAX_ATTEMPTS = 10;
/** Enough to copy a full store, or to take its copies away. */
const MAX_SETTLING_STEPS = 2000;
const STEPS_PER_ROUND = 10;
const ROUNDS_PER_JOB = 20;
/** A round costs as much as a few writes, so a busy consumer's changes are left to gather for this long. */
const BUSY_PAUSE_MS = 50;

/** `refused`: the provider's RBAC may yet allow it, and nothing will say so. */
export type Settled = "settled" | "refused" | "unfinished";

function copierFor(
  parts: SharingParts,
  call: Call,
  link: Link,
  provider: Cluster,
  more: Partial<CopierParts> = {},
): Copier {
  const openConsumer = (): Promise<Cluster | undefined> => parts.tenants.findLatest(link.consumer);
  return new Copier({ builtin: parts.builtin, call, link, provider, openConsumer, ...more });
}

async function copyAll(
  parts: SharingParts,
  call: Call,
  link: Link,
  { provider, bound, refusal }: Outcome,
): Promise<boolean> {
  if (!provider) return true;
  const consumer = await call.cluster.latest();
  const admitted = bound && !refusal ? consumer.identity : undefined;
  const copier = copierFor(parts, call, link, provider, { admitted, openConsumer: () => consumer.latest() });
  const feeds = bound ? feedsOf(consumer, bound, parts.builtin) : [];
  for (const store of new Set([MAIN, ...feeds.map((feed) => feed.store)]))
    if (!(await copier.run(store, MAX_SETTLING_STEPS))) return false;
  return true;
}

async function attempt(parts: SharingParts, call: Call, link: Link): Promise<Settled | undefined> {
  const outcome = await new Binder(parts, call, link).run();
  if (!outcome) return undefined;
  if (!(await copyAll(parts, call, link, outcome))) return "unfinished";
  if (outcome.hasBinding) return outcome.refusal?.reason === NOT_ALLOWED ? "refused" : "settled";
  await setRegistered(parts.tenants, link, false);
  // A new binding may have registered just before that.
  const latest = internalCall(await call.cluster.latest(), call);
  return new Binder(parts, latest, link).bindings().length ? undefined : "settled";
}

/** `call` is in the consumer. */
export async function settleLink(parts: SharingParts, call: Call, link: Link): Promise<Settled> {
  for (let attempts = 0; attempts < MAX_ATTEMPTS; attempts++) {
    const latest = internalCall(await call.cluster.latest(), call);
    const settled = await attempt(parts, latest, link).catch((error: unknown) => {
      // If it is the consumer that is gone, the next attempt finds that out.
      if (!(error instanceof TenantGone || error instanceof StaleConfiguration)) throw error;
    });
    if (settled) return settled;
  }
  return "unfinished";
}

/** A write that comes during the last pause has queued the job again. */
async function copyWhileBusy(copier: Copier, store: string): Promise<boolean> {
  for (let round = 0; round < ROUNDS_PER_JOB; round++) {
    const before = copier.sent;
    if (!(await copier.run(store, STEPS_PER_ROUND))) return false;
    if (copier.sent - before < 2) break;
    await scheduler.wait(BUSY_PAUSE_MS);
  }
  return true;
}

/** Copies what has changed in one of the consumer's stores. Says whether that is all. */
export async function copyChanges(parts: SharingParts, call: Call, link: Link, store: string): Promise<boolean> {
  const provider = await parts.tenants.find(link.provider);
  if (!provider || !boundExportIn(call.cluster.configuration, link)) return true;
  const copier = copierFor(parts, call, link, provider, { openConsumer: () => call.cluster.latest() });
  return copyWhileBusy(copier, store).catch(async (error: unknown) => {
    if (!(error instanceof TenantGone)) throw error;
    // The provider may have been restored into other stores. Asking for it anew drops the old address.
    await parts.tenants.findLatest(link.provider);
    return false;
  });
}

async function forget(parts: SharingParts, call: Call, link: Link): Promise<void> {
  const provider = await parts.tenants.findLatest(link.provider);
  if (provider && !(await copierFor(parts, call, link, provider).run(MAIN, MAX_SETTLING_STEPS)))
    throw new Error(`the copies of ${link.consumer} are not all gone yet`);
  await setRegistered(parts.tenants, link, false);
  // Its name may have been taken meanwhile.
  if (await parts.tenants.findLatest(link.consumer)) await visit(parts, call, link);
}

async function visit(parts: SharingParts, call: Call, link: Link): Promise<void> {
  const consumer = await parts.tenants.findLatest(link.consumer);
  if (!consumer) return forget(parts, call, link);
  const settled = await settleLink(parts, internalCall(consumer, call), link).catch(() => "unfinished");
  if (settled !== "settled") await queueJobs(consumer.store(MAIN), BINDING_JOB, [printExportName(link)]);
}

/** Settles a link from outside the consumer. What fails there becomes its own job, and holds up no other consumer. */
export async function visitLink(parts: SharingParts, call: Call, link: Link): Promise<void> {
  await holdingConfigurations(() => visit(parts, call, link)).catch(unlessOutOfService);
}
