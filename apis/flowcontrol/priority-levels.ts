import { age, type Column, column } from "../../machinery/columns.ts";
import { disallowed, type FieldErrors, invalid, oneOf, required } from "../../machinery/field-errors.ts";
import { defineResource } from "../define.ts";
import type {
  ExemptPriorityLevelConfiguration,
  LimitedPriorityLevelConfiguration as Limited,
  PriorityLevelConfiguration,
  PriorityLevelConfigurationSpec,
  QueuingConfiguration,
} from "../generated/flowcontrol.v1.ts";
import { NONE } from "../shared/columns.ts";
import { CATCH_ALL, defaultLevels, EXEMPT } from "./defaults.ts";
import { configurationViewOf, FLOW_CONTROL_GROUP, fixedSpec, statusSubresource, type View } from "./shared.ts";

export type LevelView = View<PriorityLevelConfigurationSpec>;

const MAX_QUEUES = 10_000_000;
const MAX_ENTROPY_BITS = 60;

function limitedDefaults(limited: Limited): Limited {
  const { nominalConcurrencyShares, lendablePercent = 0, limitResponse } = limited;
  const given = limitResponse.queuing;
  const queuing = given && {
    queues: given.queues || 64,
    handSize: given.handSize || 8,
    queueLengthLimit: given.queueLengthLimit || 50,
  };
  return {
    ...limited,
    nominalConcurrencyShares: nominalConcurrencyShares ?? 30,
    lendablePercent,
    limitResponse: { ...limitResponse, queuing },
  };
}

function withDefaults(level: PriorityLevelConfiguration): PriorityLevelConfiguration {
  const { type, limited, exempt } = level.spec;
  const { nominalConcurrencyShares = 0, lendablePercent = 0 } = exempt ?? {};
  return {
    ...level,
    spec: {
      type,
      limited: limited && limitedDefaults(limited),
      exempt: exempt && { nominalConcurrencyShares, lendablePercent },
    },
  };
}

function* validateShares(part: Limited | ExemptPriorityLevelConfiguration, field: string): FieldErrors {
  const { nominalConcurrencyShares: shares, lendablePercent = 0 } = part;
  if ((shares ?? 0) < 0) yield invalid(`${field}.nominalConcurrencyShares`, shares, "must be a non-negative integer");
  if (lendablePercent < 0 || lendablePercent > 100)
    yield invalid(`${field}.lendablePercent`, lendablePercent, "must be between 0 and 100, inclusive");
}

function handSizeFault({ queues, handSize }: QueuingConfiguration): string | undefined {
  if (handSize <= 0) return "must be positive";
  if (handSize > queues) return `should not be greater than queues (${queues})`;
  return Math.ceil(Math.log2(queues) * handSize) > MAX_ENTROPY_BITS
    ? `required entropy bits of deckSize ${queues} and handSize ${handSize} should not be greater than ${MAX_ENTROPY_BITS}`
    : undefined;
}

function* validateQueuing(queuing: QueuingConfiguration, field: string): FieldErrors {
  const { queues, handSize, queueLengthLimit } = queuing;
  if (queueLengthLimit <= 0) yield invalid(`${field}.queueLengthLimit`, queueLengthLimit, "must be positive");
  if (queues <= 0) yield invalid(`${field}.queues`, queues, "must be positive");
  if (queues > MAX_QUEUES) yield invalid(`${field}.queues`, queues, `must not be greater than ${MAX_QUEUES}`);
  const fault = handSizeFault(queuing);
  if (fault) yield invalid(`${field}.handSize`, handSize, fault);
}

function* validateLimited(limited: Limited): FieldErrors {
  const { borrowingLimitPercent = 0, limitResponse } = limited;
  const { type, queuing } = limitResponse;
  const at = "spec.limited.limitResponse.queuing";
  yield* validateShares(limited, "spec.limited");
  if (borrowingLimitPercent < 0)
    yield invalid(
      "spec.limited.borrowingLimitPercent",
      borrowingLimitPercent,
      "if specified, must be a non-negative integer",
    );
  yield* oneOf(type, ["Queue", "Reject"], "spec.limited.limitResponse.type");
  if (type === "Reject" && queuing) yield disallowed(at, "must be nil if limited.limitResponse.type is not Limited");
  if (type !== "Queue") return;
  if (queuing) yield* validateQueuing(queuing, at);
  else yield required(at, "must not be empty if limited.limitResponse.type is Limited");
}

function* validate({ metadata: { name = "" }, spec }: PriorityLevelConfiguration): FieldErrors {
  const { type, limited, exempt } = spec;
  if ((name === EXEMPT) !== (type === "Exempt"))
    yield invalid("spec.type", type, "must be 'Exempt' if and only if `name` is 'exempt'");
  yield* oneOf(type, ["Exempt", "Limited"], "spec.type");
  if (type === "Exempt") {
    if (limited) yield disallowed("spec.limited", "must be nil if the type is not Limited");
    if (exempt) yield* validateShares(exempt, "spec.exempt");
  } else if (type === "Limited") {
    if (exempt) yield disallowed("spec.exempt", "must be nil if the type is Limited");
    if (limited) yield* validateLimited(limited);
    else yield required("spec.limited", "must not be empty when type is Limited");
  }
  // The exempt level's own part is the one thing in the two mandatory levels that may change.
  if (name === EXEMPT) yield* fixedSpec(name, { type, limited }, { type: "Exempt" });
  if (name === CATCH_ALL)
    yield* fixedSpec(name, spec, defaultLevels().find(({ metadata }) => metadata.name === name)?.spec);
}

function queuingColumn(name: string, key: keyof QueuingConfiguration): Column<PriorityLevelConfiguration> {
  return column(name, ({ spec }) => spec.limited?.limitResponse.queuing?.[key] ?? NONE);
}

export const priorityLevels = defineResource<PriorityLevelConfiguration>({
  group: FLOW_CONTROL_GROUP,
  kind: "PriorityLevelConfiguration",
  names: { plural: "prioritylevelconfigurations" },
  scope: "Cluster",
  defaults: withDefaults,
  validate,
  generationOf: ({ spec }) => spec,
  subresources: { status: statusSubresource() },
  columns: [
    column("Type", ({ spec }) => spec.type),
    column("NominalConcurrencyShares", ({ spec }) => spec.limited?.nominalConcurrencyShares ?? NONE),
    queuingColumn("Queues", "queues"),
    queuingColumn("HandSize", "handSize"),
    queuingColumn("QueueLengthLimit", "queueLengthLimit"),
    age,
  ],
  configurationView: configurationViewOf,
  bootstrapObjects: defaultLevels,
});
