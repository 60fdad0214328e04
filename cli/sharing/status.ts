// How exports and bindings are shown.

import type { APIBinding, APIExport, Condition } from "../../apis/kcp/types.ts";
import { qualified } from "../../machinery/object.ts";
import { printClaim } from "./kinds.ts";

type Rows = string[][];

const listed = (items: readonly string[] = []): string => items.join(" ") || "<none>";

/** The first condition that does not hold. */
export function faultOf({ status }: APIExport | APIBinding): Condition | undefined {
  if (!status?.conditions)
    return { type: "Ready", status: "Unknown", reason: "Pending", message: "it has no status yet" };
  return status.conditions.find((condition) => condition.status !== "True");
}

export function isCurrent(object: APIExport | APIBinding): boolean {
  const { consumers } = (object as APIExport).status ?? {};
  return !faultOf(object) && consumers?.upToDate === consumers?.total;
}

function stateOf(object: APIExport | APIBinding): string {
  return object.metadata.deletionTimestamp ? "Terminating" : (faultOf(object)?.reason ?? "Ready");
}

function explained(object: APIExport | APIBinding): string {
  return [stateOf(object), faultOf(object)?.message].filter(Boolean).join(": ");
}

export function referenceIn({ spec }: APIBinding): string {
  const { path, name } = spec.reference.export;
  return path ? `${path}/${name}` : name;
}

export function unansweredClaims({ spec, status }: APIBinding): string[] {
  return (status?.exportPermissionClaims ?? [])
    .filter(
      ({ group, resource }) => !spec.permissionClaims?.some((one) => one.group === group && one.resource === resource),
    )
    .map(printClaim);
}

export function kindsOf({ status }: APIBinding): string {
  return listed(status?.boundResources?.map(({ group, resource }) => qualified(resource, group)));
}

export function overview(exports: readonly APIExport[], bindings: readonly APIBinding[]): Rows {
  return [
    ["TYPE", "NAME", "STATUS", "RESOURCES", "WITH"],
    ...exports.map((one) => [
      ...["export", one.metadata.name ?? "", stateOf(one)],
      listed(one.spec.resources?.map(({ group, name }) => qualified(name, group))),
      `consumers: ${one.status?.consumers?.total ?? 0}`,
    ]),
    ...bindings.map((one) => ["binding", one.metadata.name ?? "", stateOf(one), kindsOf(one), referenceIn(one)]),
  ];
}

export function exportDetails(object: APIExport): Rows {
  const { consumers, schemas = [], virtualWorkspaces } = object.status ?? {};
  const current = object.spec.resources?.map(({ schema }) => schema) ?? [];
  return [
    ["Export:", object.metadata.name ?? ""],
    ["Status:", explained(object)],
    ["URL:", virtualWorkspaces?.[0]?.url ?? "<none>"],
    ["Claims:", listed(object.spec.permissionClaims?.map(printClaim))],
    ["Consumers:", `${consumers?.total ?? 0}, of which ${consumers?.upToDate ?? 0} are up to date`],
    ...schemas.map(({ name, consumers: count }) => [
      "Schema:",
      `${name} (${current.includes(name) ? "current" : "former"}, in ${count})`,
    ]),
  ];
}

export function consumerRow(tenant: string, binding: APIBinding): string[] {
  return ["Behind:", `${tenant}: ${explained(binding)}`];
}

export function bindingDetails(object: APIBinding): Rows {
  const { boundResources = [], appliedPermissionClaims } = object.status ?? {};
  return [
    ["Binding:", object.metadata.name ?? ""],
    ["Export:", referenceIn(object)],
    ["Status:", explained(object)],
    ["Accepted claims:", listed(appliedPermissionClaims?.map(printClaim))],
    ["Unanswered claims:", listed(unansweredClaims(object))],
    ...boundResources.map(({ schema, storageVersions }) => [
      "Schema:",
      `${schema.name} (stored as ${storageVersions.join(", ")})`,
    ]),
  ];
}
