import { hasEnded } from "../../../apis/core/pod/conditions.ts";
import { apps, core } from "../../../client/index.ts";
import type { ControllerContext } from "../../context.ts";
import { isWanted, simulatedNodes } from "../nodes/node.ts";
import { nodeObjection, selectsNode, untoleratedTaint } from "../scheduler/node-rules.ts";
import { nonZero, reportStatus } from "../status.ts";
import { REVISION_LABEL, recordRevision, revisionLabelOf, trimHistory } from "./history.ts";
import { claim } from "./ownership.ts";
import { availability, createPods, deletePods, isActive, isReady, type NewPod, podOf, shareOf } from "./pods.ts";

/** One node's active daemon pods, by whether they are of the latest revision. */
type Post = { readonly nodeName: string; readonly fresh: core.Pod[]; readonly stale: core.Pod[] };

function withDaemonTolerations(spec: core.PodSpec): core.PodSpec {
  const tolerate = (effect: string, ...troubles: string[]): core.Toleration[] =>
    troubles.map((trouble) => ({ key: `node.kubernetes.io/${trouble}`, operator: "Exists", effect }));
  const tolerations = [
    ...(spec.tolerations ?? []),
    ...tolerate("NoExecute", "not-ready", "unreachable"),
    ...tolerate("NoSchedule", "disk-pressure", "memory-pressure", "pid-pressure", "unschedulable"),
  ];
  return { ...spec, tolerations };
}

/** The scheduler binds it, so the node is named in its affinity. */
function pinned({ metadata, spec }: NewPod, nodeName: string): NewPod {
  const nodeSelectorTerms = [{ matchFields: [{ key: "metadata.name", operator: "In", values: [nodeName] }] }];
  const nodeAffinity = { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } };
  return { metadata, spec: { ...withDaemonTolerations(spec), affinity: { ...spec.affinity, nodeAffinity } } };
}

function nodeOf({ spec }: core.Pod): string | undefined {
  const required = spec.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution;
  return spec.nodeName ?? required?.nodeSelectorTerms?.[0]?.matchFields?.[0]?.values?.[0];
}

/** Where to start a pod, and which pods to stop, without going past `maxUnavailable` or `maxSurge`. */
function nextStep(
  { updateStrategy: { type, rollingUpdate } }: apps.DaemonSetSpec,
  posts: readonly Post[],
  available: ReadonlySet<core.Pod>,
): { start: Post[]; stop: core.Pod[] } {
  const serves = (pods: core.Pod[]): boolean => pods.some((pod) => available.has(pod));
  const start = posts.filter(({ fresh, stale }) => fresh.length + stale.length === 0);
  const stop = posts.flatMap(({ fresh, stale }) => [...fresh.slice(1), ...(serves(fresh) ? stale : [])]);
  if (type === "OnDelete") return { start, stop };

  const outdated = posts.filter(({ fresh, stale }) => stale.length && !fresh.length);
  const [working, broken] = [
    outdated.filter(({ stale }) => serves(stale)),
    outdated.filter(({ stale }) => !serves(stale)),
  ];
  const due = (most: number, busy: Post[]): Post[] => [...broken, ...working.slice(0, Math.max(0, most - busy.length))];
  const surge = shareOf(rollingUpdate?.maxSurge, posts.length, Math.ceil);
  if (surge) {
    const doubled = posts.filter(({ fresh, stale }) => fresh.length && stale.length);
    return { start: [...start, ...due(surge, doubled)], stop };
  }
  const down = posts.filter(({ fresh, stale }) => !serves([...fresh, ...stale]));
  const replaced = due(shareOf(rollingUpdate?.maxUnavailable, posts.length, Math.ceil), down);
  return { start, stop: [...stop, ...replaced.flatMap(({ stale }) => stale)] };
}

export async function keepDaemonSet(context: ControllerContext, set: apps.DaemonSet): Promise<number | undefined> {
  const { latest, earlier } = await recordRevision(context, set);
  const hash = revisionLabelOf(latest) ?? "";
  const all = await claim(context, set, core.pods);
  const pods = all.filter(isActive);
  const podsByNode = Map.groupBy(pods, nodeOf);
  const spec = withDaemonTolerations(set.spec.template.spec);
  // A taint that only forbids scheduling leaves a pod where it is.
  const tolerable = (await simulatedNodes(context)).filter(
    (node) =>
      isWanted(context, node.metadata.name) && selectsNode(spec, node) && !untoleratedTaint(spec, node, ["NoExecute"]),
  );
  const posts = tolerable
    .filter((node) => !nodeObjection(spec, node) && (spec.nodeName ?? node.metadata.name) === node.metadata.name)
    .map(({ metadata: { name: nodeName = "" } }): Post => {
      const { fresh = [], stale = [] } = Object.groupBy(podsByNode.get(nodeName) ?? [], (pod) =>
        revisionLabelOf(pod) === hash ? "fresh" : "stale",
      );
      return { nodeName, fresh, stale };
    });

  const { available, nextAt } = availability(pods, set.spec.minReadySeconds, context.now());
  const { start, stop } = nextStep(set.spec, posts, available);
  const template = podOf(set, { labels: { [REVISION_LABEL]: hash } });
  const refusal = await createPods(
    context,
    set,
    start.map(({ nodeName }) => pinned(template, nodeName)),
  );
  const homes = new Set(tolerable.map(({ metadata }) => metadata.name));
  await deletePods(context, [...stop, ...all.filter((pod) => hasEnded(pod) || !homes.has(nodeOf(pod)))]);

  const count = (holds: (pod: core.Pod) => boolean): number =>
    posts.filter(({ fresh, stale }) => [...fresh, ...stale].some(holds)).length;
  const served = count((pod) => available.has(pod));
  await reportStatus(context, apps.daemonSets, set, {
    observedGeneration: set.metadata.generation,
    collisionCount: set.status.collisionCount,
    desiredNumberScheduled: posts.length,
    currentNumberScheduled: count(isActive),
    numberMisscheduled: podsByNode.size - count(isActive),
    numberReady: count(isReady),
    updatedNumberScheduled: nonZero(posts.filter(({ fresh, stale }) => fresh.length && !stale.length).length),
    numberAvailable: nonZero(served),
    numberUnavailable: nonZero(posts.length - served),
  });
  const used = new Set(all.map(revisionLabelOf));
  await trimHistory(
    context,
    set,
    earlier.filter((revision) => !used.has(revisionLabelOf(revision))),
  );
  if (refusal) throw refusal;
  return nextAt;
}
