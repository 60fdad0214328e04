import { age, column } from "../../machinery/columns.ts";
import { type FieldErrors, invalid, matches, notSupported, required } from "../../machinery/field-errors.ts";
import { dnsSubdomain } from "../../machinery/names.ts";
import { defineResource } from "../define.ts";
import type { FlowSchema, FlowSchemaSpec } from "../generated/flowcontrol.v1.ts";
import { checkEach } from "../shared/checks.ts";
import { NONE } from "../shared/columns.ts";
import { CATCH_ALL, DANGLING, defaultSchemas, EXEMPT } from "./defaults.ts";
import { validateRule } from "./rules.ts";
import { configurationViewOf, FLOW_CONTROL_GROUP, fixedSpec, statusSubresource, type View } from "./shared.ts";

export type SchemaView = View<FlowSchemaSpec>;

const DEFAULT_PRECEDENCE = 1000;
const LAST_PRECEDENCE = 10_000;
const METHODS = ["ByNamespace", "ByUser"];

function precedenceFault(name: string, precedence: number): string | undefined {
  if (precedence < 1) return "must be a positive value";
  if (precedence > LAST_PRECEDENCE) return `must not be greater than ${LAST_PRECEDENCE}`;
  return precedence === 1 && name !== EXEMPT
    ? "only the schema named 'exempt' may have matchingPrecedence 1"
    : undefined;
}

function* validate({ metadata: { name = "" }, spec }: FlowSchema): FieldErrors {
  const { matchingPrecedence, distinguisherMethod: method, priorityLevelConfiguration: level } = spec;
  const fault = precedenceFault(name, matchingPrecedence);
  if (fault) yield invalid("spec.matchingPrecedence", matchingPrecedence, fault);
  if (method && !METHODS.includes(method.type))
    yield notSupported("spec.distinguisherMethod.type", { Type: method.type }, METHODS);
  if (level.name) yield* matches(level.name, dnsSubdomain, "spec.priorityLevelConfiguration.name");
  else yield required("spec.priorityLevelConfiguration.name", "must reference a priority level");
  yield* checkEach(spec.rules, "spec.rules", validateRule);
  if (name === EXEMPT || name === CATCH_ALL)
    yield* fixedSpec(name, spec, defaultSchemas().find(({ metadata }) => metadata.name === name)?.spec);
}

export const flowSchemas = defineResource<FlowSchema>({
  group: FLOW_CONTROL_GROUP,
  kind: "FlowSchema",
  names: { plural: "flowschemas" },
  scope: "Cluster",
  defaults: (schema) => ({
    ...schema,
    spec: { ...schema.spec, matchingPrecedence: schema.spec.matchingPrecedence || DEFAULT_PRECEDENCE },
  }),
  validate,
  generationOf: ({ spec }) => spec,
  subresources: { status: statusSubresource() },
  columns: [
    column("PriorityLevel", ({ spec }) => spec.priorityLevelConfiguration.name),
    column("MatchingPrecedence", ({ spec }) => spec.matchingPrecedence),
    column("DistinguisherMethod", ({ spec }) => spec.distinguisherMethod?.type ?? NONE),
    age,
    column("MissingPL", ({ status }) => status.conditions?.find(({ type }) => type === DANGLING)?.status ?? "?"),
  ],
  configurationView: configurationViewOf,
  bootstrapObjects: defaultSchemas,
});
