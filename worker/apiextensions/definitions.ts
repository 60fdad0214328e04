import { LRUCache } from "lru-cache";
import { customResourceDefinitions } from "../../apis/apiextensions/index.ts";
import { allBelow } from "../../apis/apiextensions/keywords.ts";
import { descend } from "../../apis/apiextensions/subschemas.ts";
import type { DefinitionView } from "../../apis/apiextensions/view.ts";
import type { CustomResourceDefinition } from "../../apis/generated/apiextensions.v1.ts";
import { deepEqual, printJson } from "../../machinery/json.ts";
import type { KubeObject } from "../../machinery/object.ts";
import { trackUpdate } from "../../machinery/ownership/index.ts";
import type { Configuration } from "../config/configuration.ts";
import type { Call } from "../contracts/call.ts";
import { fieldWriter } from "../registry/ownership.ts";
import { isRace, updateObject } from "../registry/update.ts";
import { getObject } from "../storage/objects.ts";
import { type Compiled, compile, schemaVersionOf } from "./compile.ts";

/** Of specs as text, without descriptions. Parsed and compiled, they take several times this. */
const CACHE_BYTES = 4 * 1024 * 1024;
const ENTRY_BYTES = 2048;
/** The owner of a CRD's status in Kubernetes. */
const MANAGER = "kube-apiserver";

const cache = new LRUCache<string, Compiled>({ maxSize: CACHE_BYTES });

export function definitionsIn(configuration: Configuration): DefinitionView[] {
  return [...configuration.table<DefinitionView>(customResourceDefinitions).values()];
}

/** The whole CRD, unless it has been deleted since the configuration view was made. */
export async function readDefinition(
  call: Call,
  { name, uid }: DefinitionView,
): Promise<CustomResourceDefinition | undefined> {
  const crd = await getObject(call, customResourceDefinitions, "", name);
  return crd?.metadata.uid === uid ? crd : undefined;
}

/** Writes a CRD's status and metadata, if they changed. False if another write, which queues its own jobs, came first. */
export async function writeStatus(
  call: Call,
  read: CustomResourceDefinition,
  next: CustomResourceDefinition,
): Promise<boolean> {
  if (deepEqual(next, read)) return true;
  const resource = customResourceDefinitions;
  const target = { resource, namespace: "", name: read.metadata.name ?? "", subresource: "status" };
  const propose = (live: KubeObject): Promise<KubeObject> =>
    trackUpdate(live, resource.type.conform(next), fieldWriter(call, target, resource, MANAGER));
  try {
    await updateObject(
      call,
      target,
      { propose, isReplacement: true },
      { isDryRun: false, manager: MANAGER, shown: {} },
    );
    return true;
  } catch (error) {
    if (isRace(error)) return false;
    throw error;
  }
}

/** Descriptions are most of a large CRD, and only OpenAPI shows them. Nobody else holds the CRD that this changes. */
function dropDescriptions({ spec }: CustomResourceDefinition): void {
  for (const version of spec.versions ?? [])
    for (const { schema } of descend({ schema: version.schema?.openAPIV3Schema ?? {}, field: "" }, allBelow))
      if (schema.description) schema.description = undefined;
}

/** Reads and compiles one CRD at its first use. */
export async function loadDefinition(call: Call, view: DefinitionView): Promise<Compiled | undefined> {
  const keyOf = (schemaVersion: string): string => `${call.cluster.address.id} ${view.uid} ${schemaVersion}`;
  const cached = cache.get(keyOf(schemaVersionOf(view.uid, view.generation)));
  if (cached) return cached;
  const crd = await readDefinition(call, view);
  if (!crd) return undefined;
  dropDescriptions(crd);
  const compiled = compile(crd);
  cache.set(keyOf(compiled.schemaVersion), compiled, { size: printJson(crd.spec).length + ENTRY_BYTES });
  return compiled;
}
