import { tenants } from "../../apis/tenancy/index.ts";
import { printJson } from "../../machinery/json.ts";
import { splitApiVersion } from "../../machinery/object.ts";
import type { ActionSubresource, Resource, Verb } from "../../machinery/resource.ts";
import { ROOT_TENANT } from "../../machinery/root-token.ts";
import { compareTexts } from "../../machinery/text.ts";
import { findCustom, publishCustom, summarizeCustom } from "../apiextensions/index.ts";
import { backendsIn } from "../config/api-services.ts";
import type { Call } from "../contracts/call.ts";
import type { Published } from "../endpoints/openapi/document.ts";

/** What discovery shows of a resource. A custom one has this without loading its schema. */
export type ResourceSummary = Pick<
  Resource,
  | "group"
  | "version"
  | "apiVersion"
  | "kind"
  | "plural"
  | "singular"
  | "shortNames"
  | "categories"
  | "isNamespaced"
  | "verbs"
  | "actions"
> & {
  readonly subresources?: Readonly<Record<string, Pick<Partial<Resource>, "verbs">>>;
  readonly scale?: unknown;
  readonly definedBy?: unknown;
};

const indexes = new WeakMap<readonly Resource[], Map<string, Resource>>();

function isServed(resource: Resource, { cluster }: Call): boolean {
  return resource !== tenants || cluster.address.id === ROOT_TENANT;
}

export function findBuiltin(call: Call, group: string, version: string, plural: string): Resource | undefined {
  const { resources } = call.runtime;
  const index =
    indexes.get(resources) ?? new Map(resources.map((one) => [`${one.group}/${one.version}/${one.plural}`, one]));
  indexes.set(resources, index);
  const resource = index.get(`${group}/${version}/${plural}`);
  return resource && isServed(resource, call) ? resource : undefined;
}

export async function findResource(
  call: Call,
  group: string,
  version: string,
  plural: string,
): Promise<Resource | undefined> {
  return findBuiltin(call, group, version, plural) ?? findCustom(call, group, version, plural);
}

/** Every resource of the tenant. Groups are in the order that discovery shows, each with its preferred version first. */
export function summarizeResources(call: Call): readonly ResourceSummary[] {
  return [...call.runtime.resources.filter((resource) => isServed(resource, call)), ...summarizeCustom(call)];
}

/** Any version of the group will do, since all are views of one object. */
export function resourceOfKind(call: Call, apiVersion: string, kind: string): ResourceSummary | undefined {
  // An aggregated object is not here, though a local kind may have its name.
  if (backendsIn(call.cluster.configuration).has(apiVersion)) return undefined;
  const { group } = splitApiVersion(apiVersion);
  return summarizeResources(call).find(
    (resource) => resource.group === group && resource.kind === kind && resource.verbs.includes("watch"),
  );
}

/** The build's id vouches for Kubernetes' own kinds. A deployment may change one of its own while that stays the same. */
function schemaVersionOf({ kind, type }: Resource): string {
  return type.protobuf ? "" : `${kind} ${printJson(type.schema)}`;
}

/** Every resource of the tenant, for OpenAPI. */
export function publishResources(call: Call): Published[] {
  const builtin = call.runtime.resources.filter((resource) => isServed(resource, call));
  return [
    ...builtin.map((resource) => ({
      apiVersion: resource.apiVersion,
      schemaVersion: schemaVersionOf(resource),
      load: () => resource,
    })),
    ...publishCustom(call),
  ];
}

type Subresource = ActionSubresource & { readonly name: string };

const READ_AND_WRITE: readonly Verb[] = ["get", "patch", "update"];

/** In order of name, except that a custom resource has `status` first. */
export function subresourcesOf({
  apiVersion,
  kind,
  subresources = {},
  scale,
  actions = {},
  definedBy,
}: ResourceSummary): Subresource[] {
  const all = [
    ...Object.entries(subresources).map(([name, { verbs = READ_AND_WRITE }]) => ({ name, apiVersion, kind, verbs })),
    ...(scale ? [{ name: "scale", apiVersion: "autoscaling/v1", kind: "Scale", verbs: READ_AND_WRITE }] : []),
    ...Object.entries(actions).map(([name, action]) => ({ name, ...action })),
  ];
  return definedBy ? all : all.sort((a, b) => compareTexts(a.name, b.name));
}
