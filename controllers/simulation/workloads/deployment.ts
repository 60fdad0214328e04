import { hasEnded } from "../../../apis/core/pod/conditions.ts";
import { podTemplates } from "../../../apis/core/pod-templates.ts";
import { apps, controlledBy, core } from "../../../client/index.ts";
import { controllerOf } from "../../../client/runtime/reconciliation.ts";
import { deepEqual } from "../../../machinery/json.ts";
import { LAST_APPLIED } from "../../../machinery/metadata.ts";
import { withMetadata } from "../../../machinery/object.ts";
import type { ControllerContext } from "../../context.ts";
import { hashOf, revisionName } from "../hash.ts";
import { earliest, recorder } from "../loop.ts";
import { deadlineOf, deploymentStatus, isComplete } from "./deployment-status.ts";
import { byAge, claim, remove } from "./ownership.ts";
import { leewayOf, rescaled, rollingStep, sizeOf } from "./rollout.ts";

type Sets = readonly apps.ReplicaSet[];

const HASH = "pod-template-hash";
const REVISION = "deployment.kubernetes.io/revision";
const DESIRED = "deployment.kubernetes.io/desired-replicas";
const MOST = "deployment.kubernetes.io/max-replicas";
/** The end of a pod queues its ReplicaSet's job, not its Deployment's. */
const RECREATE_POLL_MS = 500;

function revisionOf(set: apps.ReplicaSet | undefined): bigint {
  return BigInt(set?.metadata.annotations?.[REVISION]?.match(/^\d{1,19}$/)?.[0] ?? 0);
}

/** A quantity in another spelling starts no rollout. */
function hasTemplate({ spec }: apps.ReplicaSet, template: core.PodTemplateSpec): boolean {
  const [own, wanted] = [
    { metadata: {}, template: withoutHash(spec.template) },
    { metadata: {}, template: withoutHash(template) },
  ];
  return deepEqual(podTemplates.type.spelledLike?.(own, wanted), wanted);
}

function withoutHash({ metadata, spec }: core.PodTemplateSpec): core.PodTemplateSpec {
  const { [HASH]: _hash, ...labels } = metadata.labels ?? {};
  return { metadata: { ...metadata, labels }, spec };
}

async function newSet(deployment: apps.Deployment): Promise<apps.ReplicaSet> {
  const { name, namespace } = deployment.metadata;
  const { selector, template } = deployment.spec;
  const hash = await hashOf(template);
  const labels = { ...template.metadata.labels, [HASH]: hash };
  return {
    metadata: { name: revisionName(name, hash), namespace, labels, ownerReferences: [controlledBy(deployment)] },
    spec: {
      replicas: 0,
      selector: { ...selector, matchLabels: { ...selector?.matchLabels, [HASH]: hash } },
      template: { ...template, metadata: { ...template.metadata, labels } },
    },
    status: { replicas: 0 },
  };
}

/** The current set has the highest revision, and the annotations that `kubectl rollout` reads and restores. */
function asCurrent({ metadata, spec }: apps.Deployment, set: apps.ReplicaSet, old: Sets): apps.ReplicaSet {
  const { [LAST_APPLIED]: _applied, [DESIRED]: _desired, [MOST]: _most, ...inherited } = metadata.annotations ?? {};
  const revision = revisionOf(set) > revisionOf(old.at(-1)) ? revisionOf(set) : revisionOf(old.at(-1)) + 1n;
  const annotations = { ...set.metadata.annotations, ...inherited, [REVISION]: String(revision) };
  return { ...withMetadata(set, { annotations }), spec: { ...set.spec, minReadySeconds: spec.minReadySeconds } };
}

/** Creates or updates a set, unless it is `stored` like this already. */
async function save(
  context: ControllerContext,
  deployment: apps.Deployment,
  set: apps.ReplicaSet,
  replicas: number,
  stored: apps.ReplicaSet | undefined,
): Promise<apps.ReplicaSet> {
  const leeway = leewayOf(deployment.spec);
  const scale = replicas ? { [DESIRED]: `${leeway.replicas}`, [MOST]: `${leeway.replicas + leeway.surge}` } : undefined;
  const annotations = { ...set.metadata.annotations, ...scale };
  const next = { ...withMetadata(set, { annotations }), spec: { ...set.spec, replicas } };
  if (deepEqual(next, stored)) return next;
  const sets = context.client.resource(apps.replicaSets);
  const saved = await (stored ? sets.update(next) : sets.create(next));
  const from = set.spec.replicas ?? 0;
  if (from !== replicas) {
    const message = `Scaled ${from < replicas ? "up" : "down"} replica set ${set.metadata.name} from ${from} to ${replicas}`;
    await recorder(context).record(deployment, "Normal", "ScalingReplicaSet", message);
  }
  return saved;
}

function isEmptied({ metadata, spec, status }: apps.ReplicaSet): boolean {
  return !spec.replicas && !status.replicas && status.observedGeneration === metadata.generation;
}

async function hasPodsOf(
  { client }: ControllerContext,
  { metadata, spec }: apps.Deployment,
  sets: Sets,
): Promise<boolean> {
  const uids = new Set(sets.map((set) => set.metadata.uid));
  const labelSelector = spec.selector ?? undefined;
  const { items } = await client.resource(core.pods, metadata.namespace).list({ labelSelector });
  return items.some((pod) => !hasEnded(pod) && uids.has(controllerOf(pod)?.uid));
}

/** The next size of the current set, if there is one, then of each old one. */
function nextSizes(
  { spec }: apps.Deployment,
  current: apps.ReplicaSet | undefined,
  old: Sets,
  waits: boolean,
): number[] {
  const leeway = leewayOf(spec);
  const sets = current ? [current, ...old] : old;
  const isRescaled = sets.some(
    (set) =>
      set.spec.replicas && (set.metadata.annotations?.[DESIRED] ?? `${leeway.replicas}`) !== `${leeway.replicas}`,
  );
  const isIdle = sets.every((set) => !set.spec.replicas);
  if (spec.paused && !isRescaled && !isIdle) return sets.map((set) => sizeOf(set).wanted);
  if (spec.paused && !current) return rescaled(leeway, old.toReversed().map(sizeOf)).reverse();
  if (spec.paused || isRescaled) return rescaled(leeway, sets.map(sizeOf));
  if (spec.strategy.type !== "Recreate") return rollingStep(leeway, sizeOf(current), old.map(sizeOf));
  return sets.map((set) => (set === current && !waits ? leeway.replicas : 0));
}

export async function keepDeployment(
  context: ControllerContext,
  deployment: apps.Deployment,
): Promise<number | undefined> {
  const { metadata, spec } = deployment;
  const owned = await claim(context, deployment, apps.replicaSets, (set) => !set.metadata.deletionTimestamp);
  owned.sort((a, b) => Number(revisionOf(a) - revisionOf(b)) || byAge(a, b));
  const found = owned.findLast((set) => hasTemplate(set, spec.template));
  const old = owned.filter((set) => set !== found);
  const base = found ?? (spec.paused ? undefined : await newSet(deployment));
  const planned = base && asCurrent(deployment, base, old);

  const isRecreating = spec.strategy.type === "Recreate" && !spec.paused && old.length > 0;
  const isDraining = isRecreating && !old.every(isEmptied);
  const isEnding = isRecreating && !isDraining && !found?.spec.replicas && (await hasPodsOf(context, deployment, old));
  const sizes = nextSizes(deployment, planned, old, isDraining || isEnding);
  const sets: apps.ReplicaSet[] = [];
  for (const [index, set] of (planned ? [planned, ...old] : old).entries())
    sets.push(await save(context, deployment, set, sizes[index] ?? 0, set === planned ? found : set));

  const current = planned && sets[0];
  const revision = current ? String(revisionOf(current)) : metadata.annotations?.[REVISION];
  const isNewRevision = revision !== metadata.annotations?.[REVISION];
  const status = deploymentStatus(deployment, sets, current, isNewRevision, context.now());
  if (isNewRevision || !deepEqual(status, deployment.status)) {
    // Through `status`, the annotation does not raise the generation.
    const annotations = revision ? { ...metadata.annotations, [REVISION]: revision } : metadata.annotations;
    await context.client
      .resource(apps.deployments)
      .updateStatus({ ...withMetadata(deployment, { annotations }), status });
  }

  if (spec.paused || isComplete(spec, status)) {
    const surplus = old.slice(0, Math.max(0, old.length - (spec.revisionHistoryLimit ?? old.length)));
    for (const set of surplus.filter(isEmptied)) await remove(context, apps.replicaSets, set);
  }
  return earliest([deadlineOf(spec, status), isEnding ? context.now() + RECREATE_POLL_MS : undefined]);
}
