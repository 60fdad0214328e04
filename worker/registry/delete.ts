import type { DeleteOptions } from "../../machinery/generated/meta.v1.ts";
import { deepEqual } from "../../machinery/json.ts";
import { type KubeObject, withMetadata } from "../../machinery/object.ts";
import { ignoreNotFound, notFound } from "../../machinery/status.ts";
import type { Entry } from "../../machinery/store/rpc.ts";
import type { Staged } from "../contracts/admission.ts";
import type { Call } from "../contracts/call.ts";
import { deletable } from "../storage/codec.ts";
import { Storage } from "../storage/storage.ts";
import type { Current } from "../storage/writes.ts";
import { type CommitOutcome, Committer, MAX_ATTEMPTS, tooContended } from "./commit.ts";
import { planDeletion } from "./deletion.ts";
import type { RegistryParts } from "./parts.ts";
import { admissionRequest, type Target } from "./target.ts";

export type Deleted = { readonly object: KubeObject; readonly isRemoved: boolean };

/** A deletion's next write, if it needs one. An object that is marked and removed takes two, as watchers expect. */
type Step = Deleted & { readonly staged?: Staged; readonly isLast: boolean };

const DELETES_PER_COMMIT = 250;

async function admit(
  parts: RegistryParts,
  { call, resource }: Storage,
  { object: previous }: Current,
  options: DeleteOptions,
): Promise<void> {
  const { namespace = "", name = "" } = previous.metadata;
  const target = { resource, namespace, name, subresource: "" };
  const request = admissionRequest(
    call,
    "DELETE",
    target,
    { isDryRun: Boolean(options.dryRun?.length), shown: options },
    { previous },
  );
  await parts.admission.mutate(request);
  await parts.admission.validate(request);
}

async function nextStep(storage: Storage, current: Current, asked: DeleteOptions): Promise<Step> {
  const { resource, call } = storage;
  // What stands for an unreadable object must not be stored, so it cannot wait for its dependents.
  const options = current.object.metadata.uid ? asked : { dryRun: asked.dryRun, preconditions: asked.preconditions };
  const { marked, isRemoved } = planDeletion(resource, current.object, options, { now: call.now(), user: call.user });
  const object = marked ? resource.type.conform(marked) : current.object;
  if (options.dryRun?.length || (!isRemoved && deepEqual(object, current.object)))
    return { object, isRemoved, isLast: true };
  return { object, isRemoved, staged: await storage.stage(current, marked && object), isLast: !(marked && isRemoved) };
}

function deleteCurrent(
  parts: RegistryParts,
  storage: Storage,
  first: Current | undefined,
  name: string,
  asked: DeleteOptions,
): Promise<Deleted> {
  return Committer.run(parts, storage, async (committer) => {
    let current = first;
    for (let attempt = 1; attempt <= MAX_ATTEMPTS; attempt++) {
      if (!current) throw notFound(storage.resource, name);
      const step = await nextStep(storage, current, asked);
      await admit(parts, storage, current, asked);
      if (!step.staged) return step;
      const result = await committer.commit([step.staged], { locksKeys: true });
      if (result.outcome === "conflict") current = await storage.current(result.current);
      if (result.outcome !== "committed") continue;
      const object = withMetadata(step.object, { resourceVersion: String(result.revision) });
      if (!step.isLast) await removeMarked(parts, storage, [object]);
      if (step.isRemoved || !committer.hasRunJobs) return { object, isRemoved: step.isRemoved };
      // A controller has had its say before the answer, as for a Tenant, and may have found nothing to wait for.
      const after = (await storage.read(object.metadata.namespace ?? "", name))?.object;
      return after && after.metadata.uid === object.metadata.uid
        ? { object: after, isRemoved: false }
        : { object, isRemoved: true };
    }
    throw tooContended(storage.resource, name);
  });
}

/** The second write. If another writer comes in between, its update removes the object, since nothing holds it. */
function removeMarked(parts: RegistryParts, storage: Storage, objects: readonly KubeObject[]): Promise<CommitOutcome> {
  const removals = objects.map((object) => {
    const { namespace = "", name = "", resourceVersion } = object.metadata;
    const entry = { key: storage.key(namespace, name), revision: Number(resourceVersion), form: "", body: "" };
    return storage.stage({ entry, object }, undefined);
  });
  return Committer.run(parts, storage, async (committer) => committer.commit(await Promise.all(removals)));
}

/** Takes each step, and then the second of those that have one. Says whether no other writer interfered. */
async function takeSteps(parts: RegistryParts, storage: Storage, steps: readonly Step[]): Promise<boolean> {
  const result = await Committer.run(parts, storage, (committer) =>
    committer.commit(steps.flatMap(({ staged }) => staged ?? [])),
  );
  if (result.outcome !== "committed") return false;
  const first = result.revision - steps.length + 1;
  const marked = steps.flatMap(({ object, isLast }, i) =>
    isLast ? [] : [withMetadata(object, { resourceVersion: String(first + i) })],
  );
  return marked.length === 0 || (await removeMarked(parts, storage, marked)).outcome === "committed";
}

export async function deleteObject(
  parts: RegistryParts,
  call: Call,
  { resource, namespace, name }: Target,
  options: DeleteOptions,
): Promise<Deleted> {
  const storage = await Storage.open(call, resource);
  const { entry } = await storage.readEntry(namespace, name);
  return deleteCurrent(
    parts,
    storage,
    await storage.current(entry && (await deletable(call.cluster, entry))),
    name,
    options,
  );
}

export async function deletePage(
  parts: RegistryParts,
  storage: Storage,
  entries: readonly Entry[],
  options: DeleteOptions,
): Promise<void> {
  for (let start = 0; start < entries.length; start += DELETES_PER_COMMIT) {
    const slice = entries.slice(start, start + DELETES_PER_COMMIT);
    const objects = await storage.codec.decode(slice);
    const batch = slice.map((entry, i): Current => ({ entry, object: objects[i] as KubeObject }));
    const steps: Step[] = [];
    for (const current of batch) {
      const step = await nextStep(storage, current, options);
      await admit(parts, storage, current, options);
      if (step.staged) steps.push(step);
    }
    if (steps.length === 0 || (await takeSteps(parts, storage, steps))) continue;
    for (const current of batch) {
      await deleteCurrent(parts, storage, current, current.object.metadata.name ?? "", options).catch(ignoreNotFound);
    }
  }
}
