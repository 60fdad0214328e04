// The work on a bound kind's objects that follows from its binding: deleting them, and migrating them.

import { apiBindings, type BindingView, printExportName } from "../../apis/kcp/bindings.ts";
import { type BoundResource, boundExportIn, boundExports } from "../../apis/kcp/bound.ts";
import { parseJson } from "../../machinery/json.ts";
import type { KubeObject } from "../../machinery/object.ts";
import { canonical } from "../../machinery/shape.ts";
import { ignoreNotFound } from "../../machinery/status.ts";
import type { Entry } from "../../machinery/store/rpc.ts";
import type { Call } from "../contracts/call.ts";
import { apiVersionIn } from "../storage/codec.ts";
import { listRange } from "../storage/list.ts";
import { rangeOf } from "../storage/range.ts";
import { Storage } from "../storage/storage.ts";
import { commitStaged, type SharingParts } from "./parts.ts";
import type { Link } from "./register.ts";

const WRITES_PER_RUN = 1000;

/** `held`: only finalizers are left to wait for. */
export type Upkeep = "done" | "more" | "held";

/** Acts on the entries that `isDue` picks, up to a limit, and tells how many those were and how many it saw. */
async function sweep(
  storage: Storage,
  isDue: (entry: Entry) => boolean,
  act: (entries: readonly Entry[]) => Promise<unknown>,
): Promise<{ acted: number; seen: number }> {
  let [acted, seen] = [0, 0];
  for await (const entries of (await listRange(storage, rangeOf(storage.resource, "", {}), {})).batches()) {
    const due = entries.filter(isDue).slice(0, WRITES_PER_RUN - acted);
    if (due.length) await act(due);
    acted += due.length;
    seen += entries.length;
    if (acted >= WRITES_PER_RUN) break;
  }
  return { acted, seen };
}

async function deleteObjects({ registry }: SharingParts, storage: Storage): Promise<Upkeep> {
  const isLive = ({ body }: Entry): boolean => !parseJson<KubeObject>(body).metadata.deletionTimestamp;
  const { acted, seen } = await sweep(storage, isLive, (entries) => registry.deletePage(storage, entries, {}));
  return acted ? "more" : seen ? "held" : "done";
}

/** If another writer interferes, the next run finds what is left. */
async function migrateObjects(parts: SharingParts, storage: Storage): Promise<Upkeep> {
  const isOld = ({ form }: Entry): boolean => apiVersionIn(form) !== storage.resource.apiVersion;
  const { acted } = await sweep(storage, isOld, async (entries) => {
    const objects = await storage.codec.decode(entries);
    // What is stored under the current schema is served as it is, so it must have that schema's defaults by now.
    const staged = objects.map((object, i) =>
      storage.stage({ entry: entries[i] as Entry, object }, canonical(storage.resource, object)),
    );
    await commitStaged(parts, storage.call, storage.store, await Promise.all(staged));
  });
  return acted ? "more" : "done";
}

function recordMigrated({ registry }: SharingParts, call: Call, link: Link, { schema }: BoundResource): Promise<void> {
  const target = { resource: boundExports, namespace: "", name: printExportName(link) };
  return registry
    .rewrite(call, target, async (current, storage) => {
      const { spec } = current.object;
      const resources = spec.resources.map((one) =>
        one.schema.hash === schema.hash ? { ...one, storageVersions: [one.outline.storageVersion] } : one,
      );
      return [await storage.stage(current, { ...current.object, spec: { ...spec, resources } })];
    })
    .catch(ignoreNotFound);
}

export async function keepUp(parts: SharingParts, call: Call, link: Link): Promise<Upkeep> {
  const { configuration } = call.cluster;
  const bound = boundExportIn(configuration, link);
  const isTerminating = bound && configuration.get<BindingView>(apiBindings, "", bound.binding)?.isTerminating;
  let left: Upkeep = "done";
  for (const one of bound?.resources ?? []) {
    if (!isTerminating && one.storageVersions.length === 1) continue;
    const { group, storageVersion: version, requested } = one.outline;
    const resource = await parts.catalog.findStored(call, { group, version, plural: requested.plural });
    if (!resource?.definedBy?.export) continue;
    const storage = await Storage.open(call, resource);
    const found = await (isTerminating ? deleteObjects(parts, storage) : migrateObjects(parts, storage));
    if (found === "more") return found;
    if (found === "held") left = found;
    if (!isTerminating) await recordMigrated(parts, call, link, one);
  }
  return left;
}
