import { apps, controlledBy, type core } from "../../../client/index.ts";
import { deepEqual, valueAt } from "../../../machinery/json.ts";
import { withSortedKeys } from "../../../machinery/sorted-json.ts";
import type { ControllerContext } from "../../context.ts";
import { hashOf, revisionName } from "../hash.ts";
import { claim, remove, type Workload } from "./ownership.ts";

export const REVISION_LABEL = "controller-revision-hash";

type Versioned = Workload & { spec: { revisionHistoryLimit?: number } };

export function templateOf({ data }: apps.ControllerRevision): core.PodTemplateSpec {
  const { metadata, spec } = (valueAt(data, ["spec", "template"]) ?? {}) as core.PodTemplateSpec;
  return { metadata, spec };
}

/** Makes the workload's template its `latest` ControllerRevision, which is what `kubectl rollout` reads. */
export async function recordRevision(
  context: ControllerContext,
  owner: Versioned,
): Promise<{ latest: apps.ControllerRevision; earlier: apps.ControllerRevision[] }> {
  const { name, namespace, annotations } = owner.metadata;
  const { template } = owner.spec;
  const revisions = context.client.resource(apps.controllerRevisions, namespace);
  const all = (await claim(context, owner, apps.controllerRevisions)).sort((a, b) =>
    Number(BigInt(a.revision) - BigInt(b.revision)),
  );
  const found = all.findLast((revision) => deepEqual(templateOf(revision), template));
  const earlier = all.filter((revision) => revision !== found);
  const revision = BigInt(earlier.at(-1)?.revision ?? 0) + 1n;
  if (found)
    return { latest: found.revision < revision ? await revisions.update({ ...found, revision }) : found, earlier };

  const hash = await hashOf(template);
  const labels = { ...template.metadata.labels, [REVISION_LABEL]: hash };
  const metadata = { name: revisionName(name, hash), labels, annotations, ownerReferences: [controlledBy(owner)] };
  // Clients compare this as text with a patch of their own, whose keys are sorted.
  const data = withSortedKeys({ spec: { template: { ...template, $patch: "replace" } } });
  return { latest: await revisions.create({ metadata, data, revision }), earlier };
}

/** `unused` is in order, oldest first. */
export async function trimHistory(
  context: ControllerContext,
  { spec }: Versioned,
  unused: readonly apps.ControllerRevision[],
): Promise<void> {
  for (const revision of unused.slice(0, Math.max(0, unused.length - (spec.revisionHistoryLimit ?? unused.length))))
    await remove(context, apps.controllerRevisions, revision);
}

export function revisionLabelOf({ metadata }: core.Pod | apps.ControllerRevision): string | undefined {
  return metadata.labels?.[REVISION_LABEL];
}
