import { hasEnded, meetsCondition } from "../../apis/core/pod/conditions.ts";
import { core } from "../../client/index.ts";
import type { Change } from "../../machinery/controller.ts";
import { deepEqual, type Json } from "../../machinery/json.ts";
import { isOf } from "../predicates.ts";

function summaryOf(pod: core.Pod): Json {
  const { labels, ownerReferences, deletionTimestamp } = pod.metadata;
  const [isReady, isOver] = [meetsCondition(pod, "Ready"), hasEnded(pod)];
  return { labels, ownerReferences, deletionTimestamp, podIP: pod.status.podIP, isReady, isOver };
}

/** Whether a write changes a pod in a way that matters to the Services and budgets that may select it. */
export function mattersToSelectors(change: Change): boolean {
  if (!isOf(change, core.pods)) return false;
  const [before, after] = [change.previous, change.next].map((pod) => pod && summaryOf(pod as core.Pod));
  return !deepEqual(before, after);
}
