import { age, type Column, column } from "../../machinery/columns.ts";
import { type FieldErrors, invalid, matches, oneOf, required } from "../../machinery/field-errors.ts";
import { deepEqual } from "../../machinery/json.ts";
import { dnsSubdomain, pathSegment } from "../../machinery/names.ts";
import type { Strategy } from "../../machinery/resource.ts";
import { defineResource } from "../define.ts";
import * as defaults from "../generated/default-roles.ts";
import type { RoleBinding, Subject } from "../generated/rbac.v1.ts";
import { checkEach, requiredText } from "../shared/checks.ts";
import { WIDE } from "../shared/columns.ts";
import { defaultsFrom } from "./bootstrap.ts";
import { RBAC_GROUP } from "./roles.ts";

/** What authorization needs of a binding of either kind. */
export type BindingView = Pick<RoleBinding, "roleRef" | "subjects">;

function withDefaults(binding: RoleBinding): RoleBinding {
  const { roleRef, subjects } = binding;
  const groupOf = ({ kind, apiGroup }: Subject): string | undefined =>
    apiGroup ?? (kind === "User" || kind === "Group" ? RBAC_GROUP : undefined);
  return {
    ...binding,
    roleRef: { ...roleRef, apiGroup: roleRef.apiGroup || RBAC_GROUP },
    subjects: subjects?.map((subject) => ({ ...subject, apiGroup: groupOf(subject) })),
  };
}

function* validateSubject(
  { kind, name, apiGroup = "", namespace }: Subject,
  isNamespaced: boolean,
  field: string,
): FieldErrors {
  if (!name) yield required(`${field}.name`);
  yield* oneOf(kind, ["ServiceAccount", "User", "Group"], `${field}.kind`);
  if (kind === "User" || kind === "Group") yield* oneOf(apiGroup, [RBAC_GROUP], `${field}.apiGroup`);
  if (kind !== "ServiceAccount") return;
  if (name) yield* matches(name, dnsSubdomain, `${field}.name`);
  yield* oneOf(apiGroup, [""], `${field}.apiGroup`);
  if (!isNamespaced && !namespace) yield required(`${field}.namespace`);
}

function subjectColumn(kind: string): Column<RoleBinding> {
  const shown = ({ namespace = "", name }: Subject): string =>
    kind === "ServiceAccount" ? `${namespace}/${name}` : name;
  return column(
    `${kind}s`,
    ({ subjects = [] }) =>
      subjects
        .filter((subject) => subject.kind === kind)
        .map(shown)
        .join(", "),
    WIDE,
  );
}

function strategy(isNamespaced: boolean): Strategy<RoleBinding> {
  return {
    nameRule: pathSegment,
    createsOnUpdate: true,
    defaults: withDefaults,
    *validate({ roleRef, subjects }) {
      yield* oneOf(roleRef.apiGroup, [RBAC_GROUP], "roleRef.apiGroup");
      yield* oneOf(roleRef.kind, isNamespaced ? ["Role", "ClusterRole"] : ["ClusterRole"], "roleRef.kind");
      yield* requiredText(roleRef.name, pathSegment, "roleRef.name");
      yield* checkEach(subjects, "subjects", (subject, at) => validateSubject(subject, isNamespaced, at));
    },
    validateUpdate: ({ roleRef }, previous) =>
      deepEqual(roleRef, previous.roleRef) ? [] : [invalid("roleRef", roleRef, "cannot change roleRef")],
    columns: [
      column("Role", ({ roleRef }) => `${roleRef.kind}/${roleRef.name}`),
      age,
      ...["User", "Group", "ServiceAccount"].map(subjectColumn),
    ],
    configurationView: ({ roleRef, subjects }): BindingView => ({ roleRef, subjects }),
  };
}

export const roleBindings = defineResource<RoleBinding>({
  group: RBAC_GROUP,
  kind: "RoleBinding",
  names: { plural: "rolebindings" },
  scope: "Namespaced",
  ...strategy(true),
  bootstrapObjects: defaultsFrom(defaults.roleBindings),
});

export const clusterRoleBindings = defineResource<RoleBinding>({
  group: RBAC_GROUP,
  kind: "ClusterRoleBinding",
  names: { plural: "clusterrolebindings" },
  scope: "Cluster",
  ...strategy(false),
  bootstrapObjects: defaultsFrom(defaults.clusterRoleBindings),
});
