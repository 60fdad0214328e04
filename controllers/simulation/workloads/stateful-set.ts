import { hasEnded } from "../../../apis/core/pod/conditions.ts";
import { apps, core, StatusError } from "../../../client/index.ts";
import type { ControllerContext } from "../../context.ts";
import { Express } from "../express.ts";
import { WRITES_PER_RUN } from "../loop.ts";
import { nonZero, reportStatus } from "../status.ts";
import { REVISION_LABEL, recordRevision, revisionLabelOf, templateOf, trimHistory } from "./history.ts";
import { claim } from "./ownership.ts";
import { availability, createPod, isActive, isReady, type NewPod, podOf } from "./pods.ts";

function ordinalOf(set: apps.StatefulSet, { metadata }: core.Pod): number {
  const [, owner, digits] = /^(.*)-(\d+)$/.exec(metadata.name ?? "") ?? [];
  return owner === set.metadata.name ? Number(digits) : -1;
}

/** Creates the member's claims if they are missing. They outlive it. */
async function prepareMember(
  { client }: ControllerContext,
  express: Express,
  set: apps.StatefulSet,
  ordinal: number,
  revision: apps.ControllerRevision,
): Promise<NewPod> {
  const { serviceName, selector, volumeClaimTemplates = [] } = set.spec;
  const name = `${set.metadata.name}-${ordinal}`;
  const claims = client.resource(core.persistentVolumeClaims, set.metadata.namespace);
  const claimed: core.Volume[] = [];
  for (const { metadata, spec } of volumeClaimTemplates) {
    const claimName = `${metadata.name}-${name}`;
    const labels = { ...metadata.labels, ...selector?.matchLabels };
    const wanted = { metadata: { name: claimName, labels, annotations: metadata.annotations }, spec };
    if (!(await claims.getOrUndefined(claimName))) await express.bindClaim(await claims.create(wanted));
    claimed.push({ name: metadata.name ?? "", persistentVolumeClaim: { claimName } });
  }
  const labels = {
    [REVISION_LABEL]: revision.metadata.name ?? "",
    "statefulset.kubernetes.io/pod-name": name,
    "apps.kubernetes.io/pod-index": String(ordinal),
  };
  const { metadata, spec } = podOf(set, { name, labels }, templateOf(revision));
  const others = spec.volumes?.filter((volume) => !claimed.some((claim) => claim.name === volume.name)) ?? [];
  return { metadata, spec: { ...spec, hostname: name, subdomain: serviceName, volumes: [...claimed, ...others] } };
}

/** The ordinals to create and the pods to delete now. Members below `partition` are not updated. */
function nextStep(
  set: apps.StatefulSet,
  pods: readonly core.Pod[],
  available: ReadonlySet<core.Pod>,
  isOutdated: (pod: core.Pod) => boolean,
): { create: number[]; remove: core.Pod[] } {
  const { replicas = 0, ordinals, podManagementPolicy } = set.spec;
  const first = ordinals?.start ?? 0;
  const isOrdered = podManagementPolicy !== "Parallel";
  const lastFirst = pods.map((pod) => [ordinalOf(set, pod), pod] as const).sort(([a], [b]) => b - a);
  const members = new Map(lastFirst);
  const ended = pods.filter(hasEnded);
  const create: number[] = [];
  let isWhole = true;
  for (let ordinal = first; ordinal < first + replicas && create.length < WRITES_PER_RUN; ordinal++) {
    const pod = members.get(ordinal);
    members.delete(ordinal);
    if (!pod) create.push(ordinal);
    isWhole &&= pod !== undefined && available.has(pod);
    if (!isWhole && isOrdered) return { create, remove: ended };
  }
  if (create.length) return { create, remove: ended };
  const surplus = [...members.values()];
  if (surplus.length) return { create, remove: [...ended, ...(isOrdered ? surplus.slice(0, 1) : surplus)] };
  // From the last member down, the update waits at the first that is outdated or not yet available.
  const [, next] = lastFirst.find(([, pod]) => isOutdated(pod) || !available.has(pod)) ?? [];
  return { create, remove: next && isOutdated(next) ? [...ended, next] : ended };
}

type Revisions = { readonly current: apps.ControllerRevision; readonly latest: apps.ControllerRevision };
/** `hasMore` says that the run ended only because it had done its share. */
type Progress = { pods: core.Pod[]; refusal?: StatusError; hasMore?: boolean };

/** Takes step after step, for as long as each can be seen through at once. */
async function advance(
  context: ControllerContext,
  set: apps.StatefulSet,
  { current, latest }: Revisions,
  found: core.Pod[],
): Promise<Progress> {
  const { minReadySeconds, updateStrategy, ordinals, volumeClaimTemplates = [] } = set.spec;
  const partition = (ordinals?.start ?? 0) + (updateStrategy.rollingUpdate?.partition ?? 0);
  const isOutdated = (pod: core.Pod): boolean =>
    updateStrategy.type !== "OnDelete" &&
    revisionLabelOf(pod) !== latest.metadata.name &&
    ordinalOf(set, pod) >= partition;
  const express = new Express(context);
  let pods = found;
  for (let moved = 0; moved < WRITES_PER_RUN; ) {
    const { available } = availability(pods, minReadySeconds, context.now());
    const { create, remove } = nextStep(set, pods, available, isOutdated);
    const leaving = remove.filter(({ metadata }) => !metadata.deletionTimestamp).slice(0, WRITES_PER_RUN);
    if (create.length + leaving.length === 0) return { pods };
    moved += leaving.length;
    for (const pod of new Set(leaving)) {
      const left = await express.stop(pod);
      pods = pods.flatMap((other) => (other === pod ? (left ?? []) : other));
    }
    for (const ordinal of create) {
      if (moved >= WRITES_PER_RUN) break;
      moved += 1 + volumeClaimTemplates.length;
      const member = await prepareMember(context, express, set, ordinal, ordinal < partition ? current : latest);
      const created = await createPod(context, set, member);
      if (created instanceof StatusError) return { pods, refusal: created };
      pods = [...pods, await express.start(created)];
    }
  }
  return { pods, hasMore: true };
}

export async function keepStatefulSet(context: ControllerContext, set: apps.StatefulSet): Promise<number | undefined> {
  const { replicas = 0, minReadySeconds } = set.spec;
  const { latest, earlier } = await recordRevision(context, set);
  const before = earlier.find(({ metadata }) => metadata.name === set.status.currentRevision) ?? latest;
  const found = await claim(context, set, core.pods, (pod) => ordinalOf(set, pod) >= 0);
  const { pods, refusal, hasMore } = await advance(context, set, { current: before, latest }, found);

  const at = ({ metadata }: apps.ControllerRevision): core.Pod[] =>
    pods.filter((pod) => revisionLabelOf(pod) === metadata.name);
  const isRolledOut = pods.length === replicas && at(latest).filter(isReady).length === replicas;
  const current = isRolledOut ? latest : before;
  const { available, nextAt } = availability(pods, minReadySeconds, context.now());
  await reportStatus(context, apps.statefulSets, set, {
    observedGeneration: set.metadata.generation,
    collisionCount: set.status.collisionCount,
    replicas: pods.length,
    readyReplicas: nonZero(pods.filter(isReady).length),
    availableReplicas: available.size,
    currentReplicas: nonZero(at(current).filter(isActive).length),
    updatedReplicas: nonZero(at(latest).filter(isActive).length),
    currentRevision: current.metadata.name,
    updateRevision: latest.metadata.name,
  });
  await trimHistory(
    context,
    set,
    earlier.filter((revision) => revision !== current && at(revision).length === 0),
  );
  if (refusal) throw refusal;
  return hasMore ? context.now() : nextAt;
}
