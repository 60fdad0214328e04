import { age, column } from "../../machinery/columns.ts";
import { disallowed, type FieldErrors, immutable } from "../../machinery/field-errors.ts";
import { own } from "../../machinery/json.ts";
import type { Resource } from "../../machinery/resource.ts";
import { forbidden } from "../../machinery/status.ts";
import { defineResource } from "../define.ts";
import type { PriorityClass } from "../generated/scheduling.v1.ts";
import { requiredOneOf } from "../shared/checks.ts";

const group = "scheduling.k8s.io";
const plural = "priorityclasses";
const HIGHEST_USER_PRIORITY = 1_000_000_000;
const PREEMPT = "PreemptLowerPriority";

const SYSTEM_CLASSES = {
  "system-cluster-critical": {
    value: 2_000_000_000,
    description: "For system pods that the cluster needs, on any node.",
  },
  "system-node-critical": { value: 2_000_001_000, description: "For system pods that must stay on their node." },
};

function* validate({ metadata: { name = "" }, value, globalDefault, preemptionPolicy }: PriorityClass): FieldErrors {
  if (name.startsWith("system-")) {
    if (own(SYSTEM_CLASSES, name)?.value !== value || globalDefault)
      yield disallowed("metadata.name", "priority class names with 'system-' prefix are reserved for system use only");
  } else if (value > HIGHEST_USER_PRIORITY)
    yield disallowed("value", `maximum allowed value of a user defined priority is ${HIGHEST_USER_PRIORITY}`);
  yield* requiredOneOf(preemptionPolicy, [PREEMPT, "Never"], "preemptionPolicy");
}

function* validateUpdate(next: PriorityClass, previous: PriorityClass): FieldErrors {
  if (next.value !== previous.value) yield disallowed("value", "may not be changed in an update.");
  yield* immutable(next.preemptionPolicy, previous.preemptionPolicy, "preemptionPolicy");
}

function assertDeletable({ metadata: { name = "" } }: PriorityClass): void {
  if (own(SYSTEM_CLASSES, name))
    throw forbidden({ group, plural }, name, "this is a system priority class and cannot be deleted");
}

export const priorityClasses = defineResource<PriorityClass>({
  group,
  kind: "PriorityClass",
  names: { plural, short: ["pc"] },
  scope: "Cluster",

  defaults: (priorityClass) => ({ ...priorityClass, preemptionPolicy: priorityClass.preemptionPolicy ?? PREEMPT }),
  validate: (priorityClass, previous) => (previous ? validateUpdate(priorityClass, previous) : validate(priorityClass)),
  assertDeletable,
  generationOf: ({ value }) => value,

  columns: [
    column("Value", ({ value }) => value, { type: "integer" }),
    column("Global-Default", ({ globalDefault = false }) => globalDefault, { type: "boolean" }),
    age,
    column("PreemptionPolicy", ({ preemptionPolicy = "" }) => preemptionPolicy),
  ],
  configurationView: ({ metadata: { name }, value, preemptionPolicy, globalDefault }) => ({
    name,
    value,
    preemptionPolicy,
    globalDefault,
  }),
  bootstrapObjects: () =>
    Object.entries(SYSTEM_CLASSES).map(([name, rest]) => ({
      metadata: { name, generation: 1 },
      preemptionPolicy: PREEMPT,
      ...rest,
    })),
});

export const resources: Resource[] = [priorityClasses];
