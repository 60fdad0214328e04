import { type FieldErrors, invalid, matches, required } from "../../machinery/field-errors.ts";
import { qualifiedName } from "../../machinery/names.ts";
import type { KubeObject } from "../../machinery/object.ts";
import type { Resource } from "../../machinery/resource.ts";
import { validateValueCount } from "../../machinery/selectors/selector.ts";
import { type Definition, defineResource } from "../define.ts";
import type {
  SelfSubjectAccessReview,
  SelfSubjectRulesReview,
  SubjectAccessReview,
} from "../generated/authorization.v1.ts";

function* validateQuestion({ metadata, spec }: SelfSubjectAccessReview): FieldErrors {
  const { resourceAttributes, nonResourceAttributes } = spec;
  if (resourceAttributes && nonResourceAttributes) {
    yield invalid(
      "spec.nonResourceAttributes",
      nonResourceAttributes,
      "cannot be specified in combination with resourceAttributes",
    );
  }
  if (!resourceAttributes && !nonResourceAttributes) {
    yield invalid(
      "spec.resourceAttributes",
      null,
      "exactly one of nonResourceAttributes or resourceAttributes must be specified",
    );
  }
  const { namespace: _namespace, managedFields: _managedFields, ...rest } = metadata;
  if (Object.values(rest).some((value) => value !== undefined)) yield invalid("metadata", metadata, "must be empty");
  for (const name of ["fieldSelector", "labelSelector"] as const) {
    const selector = resourceAttributes?.[name];
    const field = `spec.resourceAttributes.${name}`;
    if (selector?.rawSelector && selector.requirements) {
      yield invalid(`${field}.rawSelector`, selector.rawSelector, "may not specified at the same time as requirements");
    }
    for (const [i, { key, operator, values = [] }] of (selector?.requirements ?? []).entries()) {
      const at = `${field}.requirements[${i}]`;
      if (name === "labelSelector") yield* matches(key, qualifiedName, `${at}.key`);
      else if (!key) yield required(`${at}.key`, "must be specified");
      yield* validateValueCount(operator, values, at);
    }
    if (selector && !selector.rawSelector && !selector.requirements) {
      yield required(`${field}.requirements`, `when ${field} is specified, requirements or rawSelector is required`);
    }
  }
}

function* validateReview(review: SubjectAccessReview): FieldErrors {
  yield* validateQuestion(review);
  if (!review.spec.user && !review.spec.groups)
    yield invalid("spec.user", "", "at least one of user or group must be specified");
}

function* validateLocalReview(review: SubjectAccessReview): FieldErrors {
  const { resourceAttributes, nonResourceAttributes } = review.spec;
  yield* validateReview(review);
  if (resourceAttributes && resourceAttributes.namespace !== review.metadata.namespace) {
    yield invalid(
      "spec.resourceAttributes.namespace",
      resourceAttributes.namespace ?? "",
      "must match metadata.namespace",
    );
  }
  if (nonResourceAttributes)
    yield invalid("spec.nonResourceAttributes", nonResourceAttributes, "disallowed on this kind of request");
}

function defineReview<T extends KubeObject>(kind: string, rest: Partial<Definition<T>> = {}): Resource<T> {
  const names = { plural: `${kind.toLowerCase()}s` };
  return defineResource<T>({
    group: "authorization.k8s.io",
    kind,
    names,
    scope: "Cluster",
    verbs: ["create"],
    ...rest,
  });
}

export const resources: Resource[] = [
  defineReview<SubjectAccessReview>("LocalSubjectAccessReview", { scope: "Namespaced", validate: validateLocalReview }),
  defineReview<SelfSubjectAccessReview>("SelfSubjectAccessReview", { validate: validateQuestion }),
  defineReview<SelfSubjectRulesReview>("SelfSubjectRulesReview"),
  defineReview<SubjectAccessReview>("SubjectAccessReview", { validate: validateReview }),
];
