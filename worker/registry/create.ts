import { namespaces } from "../../apis/core/namespaces.ts";
import { generatedName } from "../../machinery/names.ts";
import { type KubeObject, withMetadata } from "../../machinery/object.ts";
import { trackUpdate } from "../../machinery/ownership/index.ts";
import type { Resource } from "../../machinery/resource.ts";
import { emptyObject } from "../../machinery/shape.ts";
import { alreadyExists, forbidden, StatusError, unclassified } from "../../machinery/status.ts";
import { type Key, keyOf } from "../../machinery/store/keys.ts";
import type { Call } from "../contracts/call.ts";
import { Storage } from "../storage/storage.ts";
import { Committer, MAX_ATTEMPTS, tooContended } from "./commit.ts";
import { validateInTurn } from "./judging.ts";
import { fieldWriter } from "./ownership.ts";
import type { RegistryParts } from "./parts.ts";
import { prepareCreate, validateObject, withDistinctOwners } from "./rules.ts";
import { admissionRequest, placed, type Target, type WriteOptions } from "./target.ts";

const MAX_GENERATED_NAMES = 8;

function preconditionsOf({ preconditions = [] }: Resource, namespace: string): Key[] {
  return [...(namespace ? [keyOf(namespaces, "", namespace)] : []), ...preconditions];
}

function existsAlready(resource: Resource, name: string, existing: KubeObject | undefined): StatusError {
  const { code, reason, message, details } = alreadyExists(resource, name);
  return new StatusError(
    code,
    reason,
    existing?.metadata.deletionTimestamp ? `object is being deleted: ${message}` : message,
    details,
  );
}

export async function createObject(
  parts: RegistryParts,
  call: Call,
  target: Target,
  sent: KubeObject,
  options: WriteOptions,
): Promise<KubeObject> {
  const { resource } = target;
  const object = await trackUpdate(
    emptyObject(resource),
    placed(sent, target),
    fieldWriter(parts.catalog, call, target, resource, options.manager),
  );
  const { resourceVersion } = object.metadata;
  if (Number(resourceVersion) > 0 && !options.isDryRun) {
    throw unclassified("resourceVersion should not be set on objects to be created");
  }
  const created = await createTracked(parts, await Storage.open(call, resource), target, object, options);
  return options.isDryRun ? withMetadata(created, { resourceVersion }) : created;
}

/** Creates an object whose `managedFields` are settled. */
export function createTracked(
  parts: RegistryParts,
  storage: Storage,
  target: Target,
  tracked: KubeObject,
  options: WriteOptions,
): Promise<KubeObject> {
  const { call, resource } = storage;
  const { namespace } = target;
  if (resource.createRefusal) throw forbidden(resource, tracked.metadata.name ?? "", resource.createRefusal);
  return Committer.run(parts, storage, async (committer) => {
    const unstamped = withMetadata(withDistinctOwners(tracked, call), {
      uid: undefined,
      resourceVersion: undefined,
      creationTimestamp: undefined,
      deletionTimestamp: undefined,
      deletionGracePeriodSeconds: undefined,
      selfLink: undefined,
    });
    const mutated = placed(
      (await parts.admission.mutate(admissionRequest(call, "CREATE", target, options, { object: unstamped }))) ??
        unstamped,
      target,
    );
    const { name: chosen, generateName } = mutated.metadata;
    let taken =
      options.isDryRun && resource.allocation
        ? await storage.claimedByOthers(storage.key(namespace, chosen ?? ""))
        : new Set<string>();

    for (let attempt = 1, names = 1; attempt <= MAX_ATTEMPTS; attempt++) {
      const name = chosen || (generateName ? generatedName(generateName, Math.random) : "");
      const prepared = prepareCreate(resource, mutated, name, { now: call.now(), user: call.user });
      const object = resource.type.conform(
        resource.allocation?.allocate(prepared, undefined, taken, Math.random) ?? prepared,
      );
      await validateInTurn(call, resource, object, name, validateObject(resource, "", object, undefined));
      for (const warning of resource.warnings?.(object, undefined) ?? []) call.warn(warning);
      const request = admissionRequest(call, "CREATE", target, options, { object });
      await parts.admission.validate(request);

      const encoded = await storage.codec.encode(object);
      const staged = await storage.stage(undefined, object, encoded);
      if (options.isDryRun) {
        await parts.admission.reserve(request);
        const existing = await storage.read(namespace, name);
        if (existing) throw existsAlready(resource, name, existing.object);
        return withMetadata(await storage.codec.asRead(object, encoded, 0), { resourceVersion: undefined });
      }
      const preconditions = preconditionsOf(resource, namespace);
      const result = await committer.commitReserving(staged, request, { preconditions });
      if (result.outcome === "committed") return storage.codec.asRead(object, encoded, result.revision);
      if (result.outcome === "claimed") taken = await storage.claimedByOthers(staged.write.key);
      else if (chosen || names++ === MAX_GENERATED_NAMES) {
        throw existsAlready(resource, name, (await storage.current(result.current))?.object);
      }
    }
    throw tooContended(resource, chosen ?? "");
  });
}
