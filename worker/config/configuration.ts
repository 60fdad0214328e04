import type { Configuration, Source } from "../../machinery/configuration.ts";
import { type Json, parseJson, printJson } from "../../machinery/json.ts";
import type { Resource } from "../../machinery/resource.ts";
import { keyOf, prefixesOf, resourcePrefix } from "../../machinery/store/keys.ts";
import type { ConfigurationChanges, ConfigurationRevision } from "../../machinery/store/rpc.ts";
import { bootstrapObjectsOf, bootstrappedKey } from "./bootstrap-objects.ts";
import { Table } from "./table.ts";

const EMPTY = new Table();
const bootstrapTables = new WeakMap<Resource, Table>();

function bootstrapTable(resource: Resource): Table {
  const table =
    bootstrapTables.get(resource) ??
    EMPTY.with(
      bootstrapObjectsOf(resource).map((object) => [
        keyOf(resource, object.metadata.namespace ?? "", object.metadata.name ?? ""),
        resource.configurationView?.(object) ?? null,
      ]),
    );
  bootstrapTables.set(resource, table);
  return table;
}

export class CachedConfiguration implements Configuration {
  static readonly NONE = new CachedConfiguration(0, new Map(), 0);

  readonly revision: ConfigurationRevision;
  /** Of the configuration views as text. */
  readonly bytes: number;
  readonly #tables: ReadonlyMap<string, Table>;

  private constructor(epoch: ConfigurationRevision, tables: ReadonlyMap<string, Table>, bytes: number) {
    this.revision = epoch;
    this.#tables = tables;
    this.bytes = bytes;
  }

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

  with({ epoch, since, digests }: ConfigurationChanges): CachedConfiguration {
    if (epoch <= this.revision) return this;
    const base = since === 0 ? CachedConfiguration.NONE : this;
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
    return new CachedConfiguration(epoch, tables, bytes);
  }
}
