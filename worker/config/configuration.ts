import { type Json, parseJson, printJson } from "../../machinery/json.ts";
import type { Resource } from "../../machinery/resource.ts";
import type { GroupResource } from "../../machinery/status.ts";
import { keyOf, prefixesOf, resourcePrefix, splitKey } from "../../machinery/store/keys.ts";
import type { ConfigurationChanges, ConfigurationRevision } from "../../machinery/store/rpc.ts";
import { compareTexts } from "../../machinery/text.ts";
import { bootstrapObjectsOf, bootstrappedKey } from "./bootstrap-objects.ts";
import { Table } from "./table.ts";

/** A kind whose objects have a `digest`, or a record of the server's own. */
export type Source = GroupResource | Resource;

const EMPTY = new Table();
const bootstrapTables = new WeakMap<Resource, Table>();

function bootstrapTable(resource: Resource): Table {
  const table =
    bootstrapTables.get(resource) ??
    EMPTY.with(
      bootstrapObjectsOf(resource).map((seed) => [
        keyOf(resource, seed.metadata.namespace ?? "", seed.metadata.name ?? ""),
        resource.configurationView?.(seed) ?? null,
      ]),
    );
  bootstrapTables.set(resource, table);
  return table;
}

/** What judging a request needs to know of a tenant, at one configuration revision. Requests share it, so it never changes. */
export class Configuration {
  static readonly NONE = new Configuration(0, new Map(), 0);

  readonly revision: ConfigurationRevision;
  /** Of the configuration views as text. */
  readonly bytes: number;
  readonly #tables: ReadonlyMap<string, Table>;

  private constructor(epoch: ConfigurationRevision, tables: ReadonlyMap<string, Table>, bytes: number) {
    this.revision = epoch;
    this.#tables = tables;
    this.bytes = bytes;
  }

  /** Whether the resource's bootstrap objects have been written. Until then, they stand in for its objects. */
  isBootstrapped(source: Source): boolean {
    if (!("bootstrapObjects" in source)) return true;
    const key = bootstrappedKey(source);
    return this.#tables.get(prefixesOf(key)[0])?.has(key) ?? false;
  }

  table<T = Json>(source: Source): Table<T> {
    const table = this.isBootstrapped(source)
      ? this.#tables.get(resourcePrefix(source))
      : bootstrapTable(source as Resource);
    return (table ?? EMPTY) as Table<T>;
  }

  get<T = Json>(source: Source, namespace: string, name: string): T | undefined {
    return this.table<T>(source).get(keyOf(source, namespace, name));
  }

  with({ epoch, since, digests }: ConfigurationChanges): Configuration {
    if (epoch <= this.revision) return this;
    const base = since === 0 ? Configuration.NONE : this;
    const tables = new Map(base.#tables);
    let { bytes } = base;
    for (const [prefix, changes] of Map.groupBy(digests, ([key]) => prefixesOf(key)[0])) {
      const table = tables.get(prefix) ?? EMPTY;
      for (const [key, view] of changes) {
        if (table.has(key)) bytes -= key.length + printJson(table.get(key)).length;
        if (view !== null) bytes += key.length + view.length;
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

export type Named<T> = { readonly name: string; readonly view: T };

/** Finds a namespace's configuration views, in order of name, without looking at any other's. */
export function byNamespace<T>(
  source: Source,
): (configuration: Configuration, namespace: string) => readonly Named<T>[] {
  const index = compiled([source], (configuration) => {
    const all = [...configuration.table<T>(source)]
      .sort(([a], [b]) => compareTexts(a, b))
      .map(([key, view]) => ({ ...splitKey(key), view }));
    return Map.groupBy(all, ({ namespace }) => namespace);
  });
  return (configuration, namespace) => index(configuration).get(namespace) ?? [];
}
