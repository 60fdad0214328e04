import { type Json, parseJson, printJson } from "../../machinery/json.ts";
import type { Resource } from "../../machinery/resource.ts";
import type { GroupResource } from "../../machinery/status.ts";
import { keyOf, prefixesOf, resourcePrefix, splitKey } from "../../machinery/store/keys.ts";
import type { ConfigurationChanges, Epoch } from "../../machinery/store/rpc.ts";
import { compareTexts } from "../../machinery/text.ts";
import { seededKey, seedObjects } from "./bootstrap-objects.ts";
import { Table } from "./table.ts";

/** A kind whose objects have a `digest`, or a record of the server's own. */
export type Source = GroupResource | Resource;

const EMPTY = new Table();
const seedTables = new WeakMap<Resource, Table>();

function seedTable(resource: Resource): Table {
  const table =
    seedTables.get(resource) ??
    EMPTY.with(
      seedObjects(resource).map((seed) => [
        keyOf(resource, seed.metadata.namespace ?? "", seed.metadata.name ?? ""),
        resource.digest?.(seed) ?? null,
      ]),
    );
  seedTables.set(resource, table);
  return table;
}

/** What judging a request needs to know of a tenant, at one epoch. Requests share it, so it never changes. */
export class Configuration {
  static readonly NONE = new Configuration(0, new Map(), 0);

  readonly epoch: Epoch;
  /** Of the digests as text. */
  readonly bytes: number;
  readonly #tables: ReadonlyMap<string, Table>;

  private constructor(epoch: Epoch, tables: ReadonlyMap<string, Table>, bytes: number) {
    this.epoch = epoch;
    this.#tables = tables;
    this.bytes = bytes;
  }

  /** Whether the resource's seeds have been written. Until then, they stand in for its objects. */
  isSeeded(source: Source): boolean {
    if (!("seeds" in source)) return true;
    const key = seededKey(source);
    return this.#tables.get(prefixesOf(key)[0])?.has(key) ?? false;
  }

  table<T = Json>(source: Source): Table<T> {
    const table = this.isSeeded(source) ? this.#tables.get(resourcePrefix(source)) : seedTable(source as Resource);
    return (table ?? EMPTY) as Table<T>;
  }

  get<T = Json>(source: Source, namespace: string, name: string): T | undefined {
    return this.table<T>(source).get(keyOf(source, namespace, name));
  }

  with({ epoch, since, digests }: ConfigurationChanges): Configuration {
    if (epoch <= this.epoch) return this;
    const base = since === 0 ? Configuration.NONE : this;
    const tables = new Map(base.#tables);
    let { bytes } = base;
    for (const [prefix, changes] of Map.groupBy(digests, ([key]) => prefixesOf(key)[0])) {
      const table = tables.get(prefix) ?? EMPTY;
      for (const [key, digest] of changes) {
        if (table.has(key)) bytes -= key.length + printJson(table.get(key)).length;
        if (digest !== null) bytes += key.length + digest.length;
      }
      tables.set(prefix, table.with(changes.map(([key, text]) => [key, text === null ? undefined : parseJson(text)])));
    }
    return new Configuration(epoch, tables, bytes);
  }
}

type Memo<T> = { readonly next: WeakMap<Table, Memo<T>>; result?: { value: T } };

/** Compiles something from the configuration, once for as long as the `sources` that it reads stay the same. */
export function compiled<T>(
  sources: readonly Source[],
  compile: (configuration: Configuration) => T,
): (configuration: Configuration) => T {
  const root: Memo<T> = { next: new WeakMap() };
  return (configuration) => {
    let memo = root;
    for (const source of sources) {
      const table = configuration.table(source);
      const next = memo.next.get(table) ?? { next: new WeakMap() };
      memo.next.set(table, next);
      memo = next;
    }
    memo.result ??= { value: compile(configuration) };
    return memo.result.value;
  };
}

export type Named<T> = { readonly name: string; readonly digest: T };

/** Finds a namespace's digests, in order of name, without looking at any other's. */
export function byNamespace<T>(
  source: Source,
): (configuration: Configuration, namespace: string) => readonly Named<T>[] {
  const index = compiled([source], (configuration) => {
    const all = [...configuration.table<T>(source)]
      .sort(([a], [b]) => compareTexts(a, b))
      .map(([key, digest]) => ({ ...splitKey(key), digest }));
    return Map.groupBy(all, ({ namespace }) => namespace);
  });
  return (configuration, namespace) => index(configuration).get(namespace) ?? [];
}
