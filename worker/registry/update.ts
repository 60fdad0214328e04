import { invalid } from "../../machinery/field-errors.ts";
import { deepEqual } from "../../machinery/json.ts";
import { type KubeObject, withMetadata } from "../../machinery/object.ts";
import { sameButForTimes } from "../../machinery/ownership/index.ts";
import type { Resource } from "../../machinery/resource.ts";
import { emptyObject } from "../../machinery/shape.ts";
import { conflict, hasReason, invalidObject, notFound } from "../../machinery/status.ts";
import type { AdmissionAttributes, Staged } from "../contracts/admission.ts";
import type { Call } from "../contracts/call.ts";
import { apiVersionIn } from "../storage/codec.ts";
import { Storage } from "../storage/storage.ts";
import type { Current } from "../storage/writes.ts";
import { Committer, MAX_ATTEMPTS } from "./commit.ts";
import { createTracked } from "./create.ts";
import { validateInTurn } from "./judging.ts";
import type { RegistryParts } from "./parts.ts";
import { prepareUpdate, validateObject, withDistinctOwners, withGeneration } from "./rules.ts";
import type { SubresourceView } from "./target.ts";
import { admissionRequest, placed, type Target, type WriteOptions } from "./target.ts";
import { viewOf } from "./view.ts";

/** A PUT, a patch or an apply: what the client wants, given what is there. */
export interface Proposal {
  /** Runs again whenever another writer wins. The result has its `managedFields` settled. */
  propose(live: KubeObject): Promise<KubeObject>;
  readonly createsMissing?: boolean;
  /** The uid in a PUT's object is a precondition; that in a patch is a change. */
  readonly isReplacement?: boolean;
}

export type Updated = { readonly object: KubeObject; readonly isNew: boolean };

/** What an update comes to. One that changes nothing has no writes. */
type Plan = {
  readonly next: KubeObject;
  readonly staged?: Staged;
  readonly attributes: AdmissionAttributes;
  answerAt(revision: number): KubeObject | Promise<KubeObject>;
};

const MODIFIED = "the object has been modified; please apply your changes to the latest version and try again";

function assertPreconditions(
  { resource, name, subresource }: Target,
  sent: KubeObject,
  live: KubeObject,
  isReplacement: boolean,
): void {
  const { uid, resourceVersion } = sent.metadata;
  if ((isReplacement || (subresource === "scale" && !resource.definedBy)) && uid && uid !== live.metadata.uid) {
    throw conflict(
      isReplacement ? resource : { group: resource.group, plural: `${resource.plural}/scale` },
      name,
      `Precondition failed: UID in precondition: ${uid}, UID in object meta: ${live.metadata.uid}`,
    );
  }
  if (resourceVersion && resourceVersion !== "0") {
    if (resourceVersion !== live.metadata.resourceVersion) throw conflict(resource, name, MODIFIED);
  } else if (resource.requiresResourceVersion && subresource !== "scale") {
    const cause = invalid("metadata.resourceVersion", 0, "must be specified for an update");
    throw invalidObject({ group: resource.group, kind: resource.plural }, name, [cause]);
  }
}

/** Whether this update takes away the last thing that kept a deleted object. */
function releases(resource: Resource, next: KubeObject, { metadata }: KubeObject): boolean {
  return (
    Boolean(metadata.deletionTimestamp) &&
    !metadata.deletionGracePeriodSeconds &&
    !next.metadata.finalizers?.length &&
    !resource.isHeld?.(next)
  );
}

/** An update that only freshens the times of its owners changes nothing. */
function withoutIdleTimes(next: KubeObject, previous: KubeObject): KubeObject {
  const { managedFields } = previous.metadata;
  if (!sameButForTimes(next.metadata.managedFields, managedFields)) return next;
  return deepEqual(withMetadata(next, { managedFields }), previous) ? previous : next;
}

class Update {
  readonly #parts: RegistryParts;
  readonly #storage: Storage;
  readonly #target: Target;
  readonly #proposal: Proposal;
  readonly #options: WriteOptions;
  readonly #view: SubresourceView;
  #taken: ReadonlySet<string> = new Set();

  constructor(parts: RegistryParts, storage: Storage, target: Target, proposal: Proposal, options: WriteOptions) {
    this.#parts = parts;
    this.#storage = storage;
    this.#target = target;
    this.#proposal = proposal;
    this.#options = options;
    this.#view = viewOf(target);
  }

  async run(committer: Committer): Promise<Updated> {
    const storage = this.#storage;
    const { resource, namespace, name } = this.#target;
    const key = storage.key(namespace, name);
    const { isDryRun } = this.#options;
    const guess = isDryRun ? undefined : await storage.current(storage.store.lastUpdated(key));
    let current = guess ?? (await storage.read(namespace, name));
    if (isDryRun && resource.allocation) this.#taken = await storage.claimedByOthers(key);

    for (let attempt = 1; attempt <= MAX_ATTEMPTS; attempt++) {
      if (!current) {
        const created = await this.#create();
        if (created) return { object: created, isNew: true };
        current = await storage.read(namespace, name);
        continue;
      }
      const planning = this.#plan(current);
      // A refusal, or "nothing to do", holds only if the guess was right.
      if (current === guess && !(await planning.catch(() => undefined))?.staged) {
        current = await storage.read(namespace, name);
        if (current?.entry.revision !== guess.entry.revision) continue;
      }
      const { next, staged, attributes, answerAt } = await planning;
      if (staged && isDryRun) await this.#parts.admission.reserve(attributes);
      if (!staged) return this.#answer(next);
      if (isDryRun) return this.#answer(await answerAt(current.entry.revision));
      const result = await committer.commitReserving(staged, attributes, { locksKeys: true });
      if (result.outcome === "committed") return this.#answer(await answerAt(result.revision));
      if (result.outcome === "claimed") this.#taken = await storage.claimedByOthers(key);
      else current = await storage.current(result.current);
    }
    throw conflict(resource, name, MODIFIED);
  }

  async #plan(current: Current): Promise<Plan> {
    const storage = this.#storage;
    const { next, attributes } = await this.#judge(current);
    const encoded = await storage.codec.encode(next);
    const isReleased = releases(storage.resource, next, current.object);
    const answerAt: Plan["answerAt"] = (revision) =>
      isReleased ? next : storage.codec.asRead(next, encoded, revision);
    const isUnchanged =
      encoded.body === current.entry.body && apiVersionIn(encoded.form) === apiVersionIn(current.entry.form);
    if (isUnchanged && !isReleased) return { next: current.object, attributes, answerAt };
    return {
      next,
      answerAt,
      attributes,
      staged: await storage.stage(current, isReleased ? undefined : next, encoded),
    };
  }

  #answer(object: KubeObject): Updated {
    return { object: this.#view.show(object), isNew: false };
  }

  /** Nothing, if another writer created it first. */
  async #create(): Promise<KubeObject | undefined> {
    const { resource, name, subresource } = this.#target;
    if (!this.#proposal.createsMissing || subresource) throw notFound(resource, name);
    const object = placed(await this.#proposal.propose(emptyObject(resource)), this.#target);
    const { uid } = object.metadata;
    if (uid)
      throw conflict(
        resource,
        name,
        `uid mismatch: the provided object specified UID ${uid}, and no existing object was found`,
      );
    this.#parts.authorizeCreate(this.#storage.call, this.#target);
    try {
      return await createTracked(this.#parts, this.#storage, this.#target, object, this.#options);
    } catch (error) {
      if (hasReason(error, "AlreadyExists")) return undefined;
      throw error;
    }
  }

  async #judge({ object: previous }: Current): Promise<{ next: KubeObject; attributes: AdmissionAttributes }> {
    const { call } = this.#storage;
    const target = this.#target;
    const { resource, name, subresource } = target;
    const view = this.#view;
    const admitting = (object: KubeObject): AdmissionAttributes =>
      admissionRequest(call, "UPDATE", target, this.#options, {
        object,
        previous: view.show(previous),
        shape: view.shape,
      });

    await call.cluster.share.turn();
    const proposed = withDistinctOwners(placed(await this.#proposal.propose(view.showOwned(previous)), target), call);
    const mutated = (await this.#parts.admission.mutate(admitting(proposed))) ?? proposed;
    assertPreconditions(target, mutated, previous, this.#proposal.isReplacement ?? false);

    const isPart = resource.subresources?.[subresource] !== undefined;
    const prepared = prepareUpdate(resource, subresource, view.absorb(mutated, previous), previous, {
      now: call.now(),
      user: call.user,
    });
    const allocated =
      (!isPart && resource.allocation?.allocate(prepared, previous, this.#taken, Math.random)) || prepared;
    const conformed = resource.type.conform(allocated);
    // A quantity in another spelling is stored, but is no change.
    const before = resource.type.spelledLike?.(previous, conformed) ?? previous;
    const next = withoutIdleTimes(
      subresource === "status" ? conformed : withGeneration(resource, conformed, before),
      previous,
    );
    await validateInTurn(
      call,
      resource,
      next,
      name,
      validateObject(resource, subresource, next, before, (text) => call.warn(text)),
    );
    const strategy = subresource ? resource.subresources?.[subresource] : resource;
    for (const warning of strategy?.warnings?.(next, previous) ?? []) call.warn(warning);

    const attributes = admitting(view.show(next));
    await this.#parts.admission.validate(attributes);
    return { next, attributes };
  }
}

export async function updateObject(
  parts: RegistryParts,
  call: Call,
  target: Target,
  proposal: Proposal,
  options: WriteOptions,
): Promise<Updated> {
  const storage = await Storage.open(call, target.resource);
  return Committer.run(parts, storage, (committer) =>
    new Update(parts, storage, target, proposal, options).run(committer),
  );
}

/** Whether an update failed because another writer changed or deleted the object first. */
export function isRace(error: unknown): boolean {
  return hasReason(error, "Conflict") || hasReason(error, "NotFound");
}
