import { age, column } from "../../machinery/columns.ts";
import {
  disallowed,
  type FieldErrors,
  immutable,
  matches,
  oneOf,
  required,
  type TextRule,
  tooLong,
} from "../../machinery/field-errors.ts";
import { dnsLabel, dnsSubdomain } from "../../machinery/names.ts";
import { qualified } from "../../machinery/object.ts";
import { defineResource } from "../define.ts";
import type { IngressClass, IngressClassParametersReference } from "../generated/networking.v1.ts";
import { requiredText } from "../shared/checks.ts";
import { NONE } from "../shared/columns.ts";
import { classView } from "../shared/default-class.ts";
import { typedReference } from "./references.ts";

const MAX_CONTROLLER_LENGTH = 250;

const domainPrefixedPath: TextRule = (name) => {
  const [, domain, path] = /^([^/]+)\/(.+)$/s.exec(name) ?? [];
  if (!domain || !path) return ['must be a domain-prefixed path (such as "acme.io/foo")'];
  return [...dnsSubdomain(domain), ...(/^[\w/\-.~%!$&'()*+,;=:]+$/.test(path) ? [] : ["must end in a valid URL path"])];
};

function* validateParameters(parameters: IngressClassParametersReference, field: string): FieldErrors {
  const { scope, namespace } = parameters;
  const at = `${field}.namespace`;
  yield* typedReference(parameters, field);
  yield* oneOf(scope ?? "", ["Cluster", "Namespace"], `${field}.scope`);
  if (scope === "Cluster" && namespace !== undefined) yield disallowed(at, "`parameters.scope` is set to 'Cluster'");
  if (scope !== "Namespace") return;
  yield* namespace === undefined
    ? [required(at, "`parameters.scope` is set to 'Namespace'")]
    : matches(namespace, dnsLabel, at);
}

function* validate({ spec: { controller = "", parameters } }: IngressClass): FieldErrors {
  if (controller.length > MAX_CONTROLLER_LENGTH) yield tooLong("spec.controller", MAX_CONTROLLER_LENGTH);
  yield* requiredText(controller, domainPrefixedPath, "spec.controller");
  if (parameters) yield* validateParameters(parameters, "spec.parameters");
}

function defaults(ingressClass: IngressClass): IngressClass {
  const { controller, parameters } = ingressClass.spec;
  return {
    ...ingressClass,
    spec: { controller, parameters: parameters && { ...parameters, scope: parameters.scope ?? "Cluster" } },
  };
}

export const ingressClasses = defineResource<IngressClass>({
  group: "networking.k8s.io",
  kind: "IngressClass",
  names: { plural: "ingressclasses" },
  scope: "Cluster",

  defaults,
  validate,
  validateUpdate: (next, previous) => immutable(next.spec.controller, previous.spec.controller, "spec.controller"),
  generationOf: ({ spec }) => spec,
  configurationView: (ingressClass) => classView(ingressClass, "ingressclass.kubernetes.io/is-default-class"),

  columns: [
    column("Controller", ({ spec }) => spec.controller ?? ""),
    column("Parameters", ({ spec: { parameters } }) =>
      parameters ? `${qualified(parameters.kind, parameters.apiGroup ?? "")}/${parameters.name}` : NONE,
    ),
    age,
  ],
});
