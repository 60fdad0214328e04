// Makes an export out of ordinary CRDs.

import { createHash } from "node:crypto";
import type { APIExport, APIResourceSchema, Claim, ExportedResource } from "../../apis/kcp/types.ts";
import { type Client, hasReason, rbac, retryOnConflict } from "../../client/index.ts";
import { deepEqual, type JsonObject, printJson } from "../../machinery/json.ts";
import { messageOf } from "../../machinery/text.ts";
import { UsageError } from "../command.ts";
import type { Crd } from "../crds.ts";
import { apiExports, apiResourceSchemas, WRITING } from "./kinds.ts";

const PREFIX_DIGITS = 10;

/** It is named by its content, so the same CRD always gives the same schema. */
function schemaOf({ metadata, spec }: Crd): APIResourceSchema {
  if (!spec?.names?.plural || !spec.group || !Array.isArray(spec.versions))
    throw new Error(
      `the CRD ${metadata?.name ?? "without a name"} needs spec.group, spec.names.plural and spec.versions`,
    );
  const { preserveUnknownFields, ...rest } = spec;
  if (preserveUnknownFields) throw new Error(`the CRD ${metadata.name} may not set spec.preserveUnknownFields`);
  const versions = spec.versions.map((version) => ({
    ...version,
    schema: version?.schema?.openAPIV3Schema as JsonObject,
  }));
  const content = { ...rest, versions };
  const prefix = createHash("sha256").update(printJson(content)).digest("hex").slice(0, PREFIX_DIGITS);
  return { metadata: { name: `v${prefix}.${spec.names.plural}.${spec.group}` }, spec: content };
}

export async function createSchemas(client: Client, crds: readonly Crd[]): Promise<ExportedResource[]> {
  const schemas = crds.map(schemaOf);
  for (const { metadata, spec } of schemas) {
    await client
      .resource(apiResourceSchemas)
      .create({ metadata, spec }, WRITING)
      .catch((error: unknown) => {
        if (hasReason(error, "AlreadyExists")) return;
        const message = `cannot export ${spec.names.plural}.${spec.group}: ${messageOf(error)}`;
        throw Object.assign(new Error(message), { code: (error as { code?: number }).code });
      });
  }
  return schemas.map(({ metadata, spec }) => ({
    group: spec.group,
    name: spec.names.plural,
    schema: metadata.name ?? "",
  }));
}

/** A file may gain a kind, or change its order, and still mean the same export. */
export async function defaultName(client: Client, resources: readonly ExportedResource[]): Promise<string> {
  const first = resources[0]?.name ?? "";
  const names = (await client.resource(apiExports).list()).items
    .filter(({ spec }) =>
      spec.resources?.some((held) => resources.some(({ group, name }) => held.group === group && held.name === name)),
    )
    .map(({ metadata }) => metadata.name ?? "");
  if (names.length > 1) throw new UsageError(`the exports ${names.join(", ")} all have these kinds: name one`);
  return names[0] ?? first;
}

/** Kinds and claims that the export has already stay, unless one of those given replaces them. */
export function writeExport(
  client: Client,
  name: string,
  resources: readonly ExportedResource[],
  claims: readonly Claim[],
): Promise<"created" | "configured" | "unchanged"> {
  const exports = client.resource(apiExports);
  const merged = <T>(held: readonly T[] = [], given: readonly T[], keyOf: (item: T) => string): T[] | undefined => {
    const all = [...new Map([...held, ...given].map((item) => [keyOf(item), item])).values()];
    return all.length ? all : undefined;
  };
  return retryOnConflict(async () => {
    const existing = await exports.getOrUndefined(name);
    const spec: APIExport["spec"] = {
      resources: merged(existing?.spec.resources, resources, (one) => `${one.group}/${one.name}`),
      permissionClaims: merged(existing?.spec.permissionClaims, claims, (one) => `${one.group}/${one.resource}`),
    };
    if (!existing) return exports.create({ metadata: { name }, spec }, WRITING).then(() => "created");
    // Even a write that changes nothing brings the export's URL up to date.
    await exports.update({ ...existing, spec }, WRITING);
    return deepEqual(spec, existing.spec) ? "unchanged" : "configured";
  });
}

/** `*` stands for every tenant. Each has a ClusterRoleBinding of its own, whose deletion takes the right back. */
export async function allowToBind(client: Client, name: string, tenants: readonly string[]): Promise<void> {
  if (!tenants.length) return;
  const role = `apiexport:${name}:bind`;
  const rules = [{ apiGroups: ["apis.kcp.io"], resources: ["apiexports"], resourceNames: [name], verbs: ["bind"] }];
  await client.resource(rbac.clusterRoles).apply({ metadata: { name: role }, rules }, WRITING);
  for (const tenant of tenants) {
    const isEveryone = tenant === "*";
    const subject = isEveryone
      ? { kind: "Group", name: "system:tenants" }
      : { kind: "User", name: `system:tenant:${tenant}` };
    const metadata = { name: isEveryone ? role : `${role}:${tenant}` };
    const roleRef = { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name: role };
    await client.resource(rbac.clusterRoleBindings).apply({ metadata, roleRef, subjects: [subject] }, WRITING);
  }
}
