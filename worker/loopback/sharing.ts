import { type ExportName, printExportName } from "../../apis/kcp/bindings.ts";
import { addressOfTenant } from "../../apis/tenancy/record.ts";
import type { Sharing } from "../../controllers/sharing/context.ts";
import { unavailable } from "../../machinery/status.ts";
import { messageOf } from "../../machinery/text.ts";
import type { Call } from "../contracts/call.ts";
import { writeExportStatus, writeSlices } from "../sharing/export-status.ts";
import { copyChanges, settleLink } from "../sharing/links.ts";
import { nameOf, type SharingParts, unlessOutOfService } from "../sharing/parts.ts";
import { consumersOf, exportsBoundBy, type Link } from "../sharing/register.ts";
import { CONSUMERS_PER_RUN, rollOut, visitAll } from "../sharing/rollout.ts";
import { keepUp } from "../sharing/upkeep.ts";
import { TenantGone } from "../storage/errors.ts";

/** A count reads every consumer's record. Resting in proportion keeps it a small part of the work while many change. */
const REST_MS_PER_CONSUMER = 0.5;
const MAX_REST_MS = 10_000;

export function sharingFor(parts: SharingParts, call: Call): Sharing {
  const { tenants } = parts;
  const linkTo = (name: ExportName): Link => ({ ...name, consumer: nameOf(call.cluster) });

  /** This work follows a write that has committed, and reaches other tenants: no failure of it is that write's refusal. */
  const afterCommit = <T>(work: Promise<T>): Promise<T> =>
    work.catch(async (error: unknown) => {
      if (error instanceof TenantGone) await call.cluster.latest();
      throw unavailable(`the change is stored, and has yet to reach the other tenants: ${messageOf(error)}`);
    });

  return {
    settle: (name) =>
      afterCommit(
        settleLink(parts, call, linkTo(name)).then((settled) => {
          if (settled === "unfinished") throw new Error(`the binding to ${printExportName(name)} keeps changing`);
          return settled === "settled";
        }),
      ),
    keepUp: (name) => keepUp(parts, call, linkTo(name)),
    copy: (name, store) => copyChanges(parts, call, linkTo(name), store),

    rollOut: (name) => afterCommit(rollOut(parts, call, name)),
    writeStatus: (name) =>
      afterCommit(writeExportStatus(parts, call, name).then((exported) => writeSlices(parts, call, name, exported))),
    async recount(name) {
      const consumers = (await writeExportStatus(parts, call, name))?.status?.consumers?.total ?? 0;
      await scheduler.wait(Math.min(consumers * REST_MS_PER_CONSUMER, MAX_REST_MS));
    },

    async hasStoresOf(name, tenant) {
      const cluster = await afterCommit(tenants.findLatest(name).catch(unlessOutOfService));
      if (cluster === "out of service") return false;
      if (!tenant || !cluster) return !tenant && !cluster;
      const isCurrent = (cluster.tenant.metadata.generation ?? 0) >= (tenant.metadata.generation ?? 0);
      return isCurrent && cluster.address.id === addressOfTenant(tenant).id;
    },
    async settleBindingsOf(consumer, tenant) {
      const listed = (tenant?.spec.bindings ?? []).map(({ path, name }) => ({
        provider: path,
        export: name,
        consumer,
      }));
      const links = [...(await afterCommit(exportsBoundBy(tenants, consumer))), ...listed];
      await afterCommit(
        visitAll(parts, call, [...new Map(links.map((link) => [printExportName(link), link])).values()]),
      );
    },
    async settleConsumersOf(provider, after) {
      const { links, next } = await afterCommit(consumersOf(tenants, { provider }, after, CONSUMERS_PER_RUN));
      await afterCommit(visitAll(parts, call, links));
      return next;
    },
  };
}
