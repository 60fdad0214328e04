import { LRUCache } from "lru-cache";
import { hashOf } from "../../apis/kcp/hash.ts";
import { asDefinition } from "../../apis/kcp/resource-schemas.ts";
import type { APIResourceSchema } from "../../apis/kcp/types.ts";
import type { Call } from "../contracts/call.ts";
import { type Compiled, compile } from "./compile.ts";
import { compileToKeep } from "./definitions.ts";

const CACHE_BYTES = 4 * 1024 * 1024;
/** Enough to tell the schemas of one kind apart. It is stored with every object. */
const SCHEMA_VERSION_LENGTH = 12;

type Read = () => Promise<APIResourceSchema | undefined>;

function asShared(compiled: Compiled, hash: string): Compiled {
  return { ...compiled, schemaVersion: hash.slice(0, SCHEMA_VERSION_LENGTH), mayLackVersions: true };
}

/** With its descriptions, and so without the cache. */
export async function compileShared({ spec }: APIResourceSchema): Promise<Compiled> {
  return asShared(compile(asDefinition(spec)), await hashOf(spec));
}

/** Exported schemas, compiled and kept by their content: all consumers of an export, and its provider, share one. */
export class SharedSchemas {
  readonly #byHash = new LRUCache<string, Compiled>({ maxSize: CACHE_BYTES });
  readonly #hashes = new LRUCache<string, string>({ max: 1000 });

  /** It is kept under the hash of what was read, never under one that a snapshot may have made up. */
  async withHash(call: Call, hash: string, read: Read): Promise<Compiled | undefined> {
    return this.#byHash.get(hash) ?? (await this.#load(call, read))?.compiled;
  }

  /** `id` names a schema that never changes. */
  async withId(call: Call, id: string, read: Read): Promise<Compiled | undefined> {
    const known = this.#byHash.get(this.#hashes.get(id) ?? "");
    if (known) return known;
    const loaded = await this.#load(call, read);
    this.#hashes.set(id, loaded?.hash);
    return loaded?.compiled;
  }

  async #load({ cluster }: Call, read: Read): Promise<{ hash: string; compiled: Compiled } | undefined> {
    const schema = await read();
    if (!schema) return undefined;
    const hash = await hashOf(schema.spec);
    return cluster.share.step(() => {
      const meanwhile = this.#byHash.get(hash);
      if (meanwhile) return { hash, compiled: meanwhile };
      const kept = compileToKeep(asDefinition(schema.spec));
      const compiled = asShared(kept.compiled, hash);
      this.#byHash.set(hash, compiled, { size: kept.size });
      return { hash, compiled };
    });
  }
}
