// What a consumer takes over of an offer, and what its binding then says.

import { definitionsIn } from "../../apis/apiextensions/index.ts";
import type { Outline } from "../../apis/apiextensions/view.ts";
import { type ExportName, printExportName } from "../../apis/kcp/bindings.ts";
import { type BoundExportSpec, type BoundResource, boundExportsIn, namesOf } from "../../apis/kcp/bound.ts";
import { appliedClaims } from "../../apis/kcp/grants.ts";
import { hashOf } from "../../apis/kcp/hash.ts";
import { apiResourceSchemas, outlineOf, splitSchemaName } from "../../apis/kcp/resource-schemas.ts";
import type { APIBinding, APIResourceSchema, Condition } from "../../apis/kcp/types.ts";
import { truth, withCondition } from "../../machinery/conditions.ts";
import type { Configuration } from "../../machinery/configuration.ts";
import { qualified } from "../../machinery/object.ts";
import type { Write } from "../../machinery/store/rpc.ts";
import { type Call, internalCall } from "../contracts/call.ts";
import { getObject } from "../storage/objects.ts";
import type { Entry } from "./entry.ts";
import { excessOf, type Obstacle, schemaNotFound } from "./offer.ts";

export type Adoption = {
  /** Absent until every kind can be bound. */
  readonly bound: BoundExportSpec | undefined;
  /** Of the schemas that have changed. */
  readonly writes: readonly Write[];
  /** What keeps the consumer from the export altogether. */
  readonly refusal?: Obstacle;
  /** What keeps it from one of the current schemas. */
  readonly lag?: Obstacle;
};

function clashOf(configuration: Configuration, name: ExportName, outline: Outline): Obstacle | undefined {
  const holders = [
    ...definitionsIn(configuration).map((view) => ({ by: `the CRD ${view.name}`, outline: view })),
    ...boundExportsIn(configuration)
      .filter((other) => printExportName(other) !== printExportName(name))
      .flatMap(({ binding, resources }) =>
        resources.map((one) => ({ by: `the APIBinding ${binding}`, outline: one.outline })),
      ),
  ].filter((holder) => holder.outline.group === outline.group);
  const wanted = namesOf(outline);
  for (const holder of holders) {
    const taken = namesOf(holder.outline).find((held) => wanted.includes(held));
    if (taken) return { reason: "NamingConflicts", message: `${taken} is already defined by ${holder.by}` };
  }
  return undefined;
}

function breachOf({ outline: before }: BoundResource, outline: Outline): Obstacle | undefined {
  if (before.isNamespaced === outline.isNamespaced && before.requested.kind === outline.requested.kind)
    return undefined;
  return { reason: "IncompatibleSchema", message: `the export has changed the scope or the kind of ${outline.name}` };
}

/** A consumer that loses its export keeps the kinds, and so its objects. */
export function withoutExport(before: BoundExportSpec | undefined, refusal: Obstacle): Adoption {
  const bound = before && { ...before, isAvailable: false, claims: [], rulesAt: undefined, attachments: {} };
  return { bound, writes: [], refusal };
}

/** `keep` turns each schema into text, so that only one is in memory as an object. */
export async function adopt(
  call: Call,
  { provider, offer, identityHash }: Entry,
  name: ExportName & { binding: string },
  before: BoundExportSpec | undefined,
  keep: (resource: string, spec: APIResourceSchema["spec"]) => Promise<Write[]>,
): Promise<Adoption> {
  const resources = new Map(before?.resources.map((one) => [one.outline.name, { ...one, isExported: false }]));
  const writes: Write[] = [];
  const excess = excessOf(offer);
  let lag: Obstacle | undefined;
  for (const schemaName of offer.schemas) {
    const { name: plural, group } = splitSchemaName(schemaName);
    const held = resources.get(qualified(plural, group));
    await call.cluster.share.turn();
    const schema = excess
      ? undefined
      : await getObject(internalCall(provider, call), apiResourceSchemas, "", schemaName);
    const outline = schema && outlineOf(schema.spec);
    const breach = held && outline && breachOf(held, outline);
    const obstacle = outline
      ? (breach ?? clashOf(call.cluster.configuration, name, outline))
      : (excess ?? schemaNotFound(schemaName));
    lag ??= obstacle;
    if (obstacle && held) resources.set(held.outline.name, { ...held, isExported: !breach });
    if (obstacle || !schema || !outline) continue;
    writes.push(...(await keep(outline.name, schema.spec)));
    resources.set(outline.name, {
      outline,
      schema: { name: schemaName, uid: schema.metadata.uid ?? "", hash: await hashOf(schema.spec) },
      storageVersions: [...new Set([...(held?.storageVersions ?? []), outline.storageVersion])],
      isExported: true,
    });
  }
  if (lag && !before) return { bound: undefined, writes: [], lag };
  const bound = {
    ...{ provider: name.provider, export: name.export, binding: name.binding },
    ...{ providerUid: provider.identity, identityHash, isAvailable: true },
    ...{ resources: [...resources.values()], claims: offer.claims, attachments: offer.attachments },
    rulesAt: offer.rules.length ? provider.configuration.revision : undefined,
  };
  return { bound, writes, lag };
}

export function statusOf(
  { spec, status }: APIBinding,
  { bound, refusal, lag }: Adoption,
  now: number,
): APIBinding["status"] {
  const unbound = bound ? undefined : (refusal ?? lag);
  const obstacles = {
    Ready: refusal ?? unbound,
    APIExportValid: refusal,
    InitialBindingCompleted: unbound,
    BindingUpToDate: refusal ?? lag,
  };
  const accepted = spec.permissionClaims?.filter(({ state }) => state === "Accepted") ?? [];
  return {
    phase: bound ? "Bound" : "Binding",
    conditions: Object.entries(obstacles).reduce<Condition[] | undefined>(
      (all, [type, obstacle]) => withCondition(all, { type, status: truth(!obstacle), ...obstacle }, now),
      status?.conditions,
    ),
    apiExportClusterName: bound?.provider,
    boundResources: bound?.resources.map(({ outline, schema, storageVersions }) => ({
      group: outline.group,
      resource: outline.requested.plural,
      schema: { name: schema.name, UID: schema.uid, identityHash: bound.identityHash },
      storageVersions,
    })),
    exportPermissionClaims: bound?.claims,
    appliedPermissionClaims: bound && appliedClaims(bound.claims, accepted),
  };
}
