// A parent's children: those that it has, those that the hook wants, and the writes between the two.

import type { KubeObject } from "../../client/index.ts";
import { controlledBy, controllerOf } from "../../client/runtime/reconciliation.ts";
import { isObject, type JsonObject, printJson } from "../../machinery/json.ts";
import { pathSegment } from "../../machinery/names.ts";
import { withMetadata } from "../../machinery/object.ts";
import type { ResourceSummary } from "../../machinery/resource-summary.ts";
import { hasReason, StatusError } from "../../machinery/status.ts";
import { badAnswer } from "./answer.ts";
import { SyncError } from "./context.ts";
import { MANAGER_PREFIX, managerOf } from "./identity.ts";
import type { Run } from "./run.ts";

export type Child = { readonly resource: ResourceSummary; readonly object: KubeObject };

/** No object has this revision, so an apply that names it can create an object but never change one. */
const ONLY_IF_ABSENT = String(Number.MAX_SAFE_INTEGER);

export function describe({ resource, object: { metadata } }: Child): string {
  return `${resource.apiVersion} ${resource.kind} ${[metadata.namespace, metadata.name].filter(Boolean).join("/")}`;
}

function managersOf({ metadata }: KubeObject): string[] {
  return (metadata.managedFields ?? []).map(({ manager = "" }) => manager);
}

/** What another WebhookController of the same parent has made is not this one's to delete. */
export async function observeChildren({ id, hook, owned }: Run, parent: KubeObject): Promise<Child[]> {
  const { uid = "", namespace } = parent.metadata;
  const isOurs = (object: KubeObject): boolean => {
    const hooks = managersOf(object).filter((manager) => manager.startsWith(MANAGER_PREFIX));
    const isInReach = !namespace || object.metadata.namespace === namespace;
    return isInReach && controllerOf(object)?.uid === uid && (hooks.length === 0 || hooks.includes(managerOf(id)));
  };
  const dependents = await hook.dependentsOf(uid, owned);
  return owned.flatMap((resource, index) =>
    (dependents[index] ?? []).filter(isOurs).map((object) => ({ resource, object })),
  );
}

/** As the request has them: by kind, and then by their name as seen from the parent. */
export function groupChildren({ owned }: Run, parent: KubeObject, children: readonly Child[]): JsonObject {
  const nameOf = ({ metadata: { namespace, name = "" } }: KubeObject): string =>
    namespace && !parent.metadata.namespace ? `${namespace}/${name}` : name;
  const ofKind = (kind: ResourceSummary): JsonObject =>
    Object.fromEntries(
      children.filter(({ resource }) => resource === kind).map(({ object }) => [nameOf(object), object]),
    );
  return Object.fromEntries(owned.map((kind) => [`${kind.kind}.${kind.apiVersion}`, ofKind(kind)]));
}

function isName(value: unknown): value is string {
  return typeof value === "string" && value !== "" && pathSegment(value).length === 0;
}

function wantedChild({ owned }: Run, parent: KubeObject, sent: JsonObject, field: string): Child {
  const resource = owned.find(({ apiVersion, kind }) => apiVersion === sent.apiVersion && kind === sent.kind);
  if (!resource)
    throw badAnswer(
      `${field} has apiVersion ${printJson(sent.apiVersion)} and kind ${printJson(sent.kind)}, which spec.owns does not list`,
    );
  const {
    name,
    namespace: asked,
    labels,
    annotations,
    finalizers,
    ownerReferences,
  } = isObject(sent.metadata) ? sent.metadata : {};
  if (!isName(name)) throw badAnswer(`${field} needs a valid metadata.name`);
  const home = parent.metadata.namespace;
  const namespace = resource.isNamespaced ? asked || home : undefined;
  if (home && namespace !== home) throw badAnswer(`${field} is outside the namespace of its parent`);
  if (resource.isNamespaced && !isName(namespace)) throw badAnswer(`${field} needs a valid metadata.namespace`);
  const others = Array.isArray(ownerReferences) ? ownerReferences : [];
  const owners = [
    ...others.filter((owner) => !isObject(owner) || owner.uid !== parent.metadata.uid),
    controlledBy(parent),
  ];
  // A hook may hand back a child as it got it, with the metadata that the server keeps.
  const metadata = { name, namespace, labels, annotations, finalizers, ownerReferences: owners };
  return { resource, object: { ...sent, metadata } as KubeObject };
}

/** Checks all before any is written, so that a nonsensical answer changes nothing. */
export function wantedChildren(run: Run, parent: KubeObject, sent: readonly JsonObject[]): Child[] {
  const children = sent.map((child, index) => wantedChild(run, parent, child, `children[${index}]`));
  const names = new Set<string>();
  for (const name of children.map(describe)) {
    if (names.has(name)) throw badAnswer(`children has ${name} twice`);
    names.add(name);
  }
  return children;
}

/** An object that this controller made stays its own, though it lost its reference or the parent was made anew. */
function isAdoptable({ id }: Run, parent: KubeObject, object: KubeObject): boolean {
  const owner = controllerOf(object);
  const isFree = !owner || (owner.kind === parent.kind && owner.name === parent.metadata.name);
  return isFree && managersOf(object).includes(managerOf(id));
}

/** Returns whether it wrote. Each write names the revision that was seen, so it never lands on another's object. */
async function applyChild(run: Run, parent: KubeObject, wanted: Child, live: KubeObject | undefined): Promise<boolean> {
  const { resource, object } = wanted;
  if (live && (live.metadata.deletionTimestamp || (await run.hook.isApplied(resource, live, object)))) return false;
  const objects = run.client.resource(resource);
  const resourceVersion = live?.metadata.resourceVersion ?? ONLY_IF_ABSENT;
  try {
    const applied = await objects.apply(withMetadata(object, { resourceVersion }), { force: true });
    return applied.metadata.resourceVersion !== resourceVersion;
  } catch (error) {
    if (!hasReason(error, "Conflict")) throw error;
    const existing = live ? undefined : await objects.getOrUndefined(object);
    if (!existing) return true;
    if (!isAdoptable(run, parent, existing))
      throw new SyncError("ChildExists", `${describe(wanted)} exists already, and does not belong to this parent`);
    return applyChild(run, parent, wanted, existing);
  }
}

async function deleteChild({ client }: Run, { resource, object }: Child): Promise<boolean> {
  const { uid, resourceVersion, deletionTimestamp } = object.metadata;
  if (deletionTimestamp) return false;
  try {
    await client
      .resource(resource)
      .delete(object, { preconditions: { uid, resourceVersion }, propagationPolicy: "Background" });
  } catch (error) {
    if (!hasReason(error, "Conflict") && !hasReason(error, "NotFound")) throw error;
  }
  return true;
}

export type Outcome = { readonly hasWritten: boolean; readonly error: SyncError | undefined };

/** One child that is refused does not keep the others from being written. With `onlyDeletes`, none is applied. */
export async function writeChildren(
  run: Run,
  parent: KubeObject,
  { observed, wanted, onlyDeletes }: { observed: readonly Child[]; wanted: readonly Child[]; onlyDeletes: boolean },
): Promise<Outcome> {
  const live = new Map(observed.map((child) => [describe(child), child.object]));
  const kept = new Set(wanted.map(describe));
  let hasWritten = false;
  let error: SyncError | undefined;
  for (const child of [...observed.filter((child) => !kept.has(describe(child))), ...(onlyDeletes ? [] : wanted)]) {
    const name = describe(child);
    try {
      if (await (kept.has(name) ? applyChild(run, parent, child, live.get(name)) : deleteChild(run, child)))
        hasWritten = true;
    } catch (cause) {
      if (!(cause instanceof StatusError || cause instanceof SyncError)) throw cause;
      error ??= cause instanceof SyncError ? cause : new SyncError("ChildRefused", `${name}: ${cause.message}`);
    }
  }
  return { hasWritten, error };
}
