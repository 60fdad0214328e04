import type { core } from "../client/index.ts";
import { timestamp } from "../machinery/object.ts";

/** What a sweep of a namespace left behind. */
export type Remains = {
  /** By `plural.group`. */
  readonly objects: Map<string, number>;
  readonly finalizers: Map<string, number>;
  readonly failures: string[];
  /** Of aggregated servers that did not say what they serve. */
  readonly undiscovered: string[];
};

type Condition = Omit<core.NamespaceCondition, "lastTransitionTime">;

function condition(
  type: string,
  fine: [reason: string, message: string],
  reason?: string,
  trouble?: string,
): Condition {
  return trouble
    ? { type, status: "True", reason, message: trouble }
    : { type, status: "False", reason: fine[0], message: fine[1] };
}

function tally(lead: string, counts: Map<string, number>, verb: string): string | undefined {
  const parts = [...counts].map(([name, count]) => `${name} ${verb} ${count} resource instances`).sort();
  return parts.length ? `${lead}: ${parts.join(", ")}` : undefined;
}

/** How many objects each resource had when the conditions were written. */
export function remainingIn(conditions: readonly core.NamespaceCondition[]): Map<string, number> {
  const { message = "" } = conditions.find(({ type }) => type === "NamespaceContentRemaining") ?? {};
  return new Map(
    Array.from(message.matchAll(/(\S+) has (\d+) resource/g), ([, name = "", count]) => [name, Number(count)]),
  );
}

export function conditionsFor(
  { objects, finalizers, failures, undiscovered }: Remains,
  earlier: readonly core.NamespaceCondition[],
  now: number,
): core.NamespaceCondition[] {
  const failed = failures.length
    ? `Failed to delete all resource types, ${failures.length} remaining: ${failures.join(", ")}`
    : undefined;
  const unknown = undiscovered.length
    ? `Discovery failed for some groups, ${undiscovered.length} failing: ${undiscovered.toSorted().join(", ")}`
    : undefined;
  const conditions = [
    condition(
      "NamespaceDeletionDiscoveryFailure",
      ["ResourcesDiscovered", "All resources successfully discovered"],
      "DiscoveryFailed",
      unknown,
    ),
    condition("NamespaceDeletionGroupVersionParsingFailure", [
      "ParsedGroupVersions",
      "All legacy kube types successfully parsed",
    ]),
    condition(
      "NamespaceDeletionContentFailure",
      ["ContentDeleted", "All content successfully deleted, may be waiting on finalization"],
      "ContentDeletionFailed",
      failed,
    ),
    condition(
      "NamespaceContentRemaining",
      ["ContentRemoved", "All content successfully removed"],
      "SomeResourcesRemain",
      tally("Some resources are remaining", objects, "has"),
    ),
    condition(
      "NamespaceFinalizersRemaining",
      ["ContentHasNoFinalizers", "All content-preserving finalizers finished"],
      "SomeFinalizersRemain",
      tally("Some content in the namespace has finalizers remaining", finalizers, "in"),
    ),
  ];
  const ours = conditions.map((next) => {
    const same = earlier.find(({ type, status }) => type === next.type && status === next.status);
    return { ...next, lastTransitionTime: same?.lastTransitionTime ?? timestamp(now) };
  });
  return [...earlier.filter(({ type }) => !ours.some((next) => next.type === type)), ...ours];
}
