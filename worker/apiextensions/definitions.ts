import { LRUCache } from "lru-cache";
import { customResourceDefinitions } from "../../apis/apiextensions/index.ts";
import { allBelow } from "../../apis/apiextensions/keywords.ts";
import { descend } from "../../apis/apiextensions/subschemas.ts";
import type { DefinitionView } from "../../apis/apiextensions/view.ts";
import type { CustomResourceDefinition } from "../../apis/generated/apiextensions.v1.ts";
import { printJson } from "../../machinery/json.ts";
import { countWork, passOver, sizeOf } from "../../machinery/work.ts";
import type { Call } from "../contracts/call.ts";
import { getObject } from "../storage/objects.ts";
import { type Compiled, compile, schemaVersionOf } from "./compile.ts";

/** Of specs as text, without descriptions. Parsed and compiled, they take several times this. */
const CACHE_BYTES = 4 * 1024 * 1024;
const ENTRY_BYTES = 2048;
const PASSES = 4;

/** The whole CRD, unless it has been deleted since the configuration view was made. */
export async function readDefinition(
  call: Call,
  { name, uid }: DefinitionView,
): Promise<CustomResourceDefinition | undefined> {
  const crd = await getObject(call, customResourceDefinitions, "", name);
  return crd?.metadata.uid === uid ? crd : undefined;
}

/** Descriptions are most of a large CRD, and only OpenAPI shows them. Nobody else holds the CRD that this changes. */
function dropDescriptions({ spec }: CustomResourceDefinition): void {
  for (const version of spec.versions ?? [])
    for (const { schema } of descend({ schema: version.schema?.openAPIV3Schema ?? {}, field: "" }, allBelow))
      if (schema.description) schema.description = undefined;
}

/** A CRD compiled for a cache, with what it weighs there. Run it as one step of its tenant's work. */
export function compileToKeep(crd: CustomResourceDefinition): { compiled: Compiled; size: number } {
  countWork(PASSES * passOver(sizeOf(crd)));
  dropDescriptions(crd);
  return { compiled: compile(crd), size: printJson(crd.spec).length + ENTRY_BYTES };
}

/** Reads and compiles each CRD at its first use. */
export class DefinitionCache {
  readonly #compiled = new LRUCache<string, Compiled>({ maxSize: CACHE_BYTES });

  async load(call: Call, view: DefinitionView): Promise<Compiled | undefined> {
    const keyOf = (schemaVersion: string): string => `${call.cluster.address.id} ${view.uid} ${schemaVersion}`;
    const cached = this.#compiled.get(keyOf(schemaVersionOf(view.uid, view.generation)));
    if (cached) return cached;
    const crd = await readDefinition(call, view);
    if (!crd) return undefined;
    return call.cluster.share.step(() => {
      // Requests that arrived together all missed it, and have to share one copy.
      const key = keyOf(schemaVersionOf(view.uid, Number(crd.metadata.generation)));
      const meanwhile = this.#compiled.get(key);
      if (meanwhile) return meanwhile;
      const { compiled, size } = compileToKeep(crd);
      this.#compiled.set(key, compiled, { size });
      return compiled;
    });
  }
}
