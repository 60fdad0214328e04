import { TENANT } from "../../apis/tenancy/record.ts";
import type { Configuration, Source } from "../../machinery/configuration.ts";
import { type Json, parseJson, printJson } from "../../machinery/json.ts";
import type { Resource } from "../../machinery/resource.ts";
import { keyOf, prefixesOf, resourcePrefix } from "../../machinery/store/keys.ts";
import type { ConfigurationChanges, ConfigurationRevision } from "../../machinery/store/rpc.ts";
import { TRUST } from "../../machinery/trust.ts";
import { BOOTSTRAPPED, bootstrapObjectsOf, bootstrappedKey } from "./bootstrap-objects.ts";
import { Table } from "./table.ts";

const KEPT_WHOLE_BYTES = 64 * 1024;
const STREAM_SOURCES = [TENANT, TRUST, BOOTSTRAPPED];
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
  readonly bytes: number;
  /** False for the part that `forStream` keeps. */
  readonly isWhole: boolean;
  readonly #tables: ReadonlyMap<string, Table>;
  /** A request asks for dozens of tables, and to find one by its name is to build and hash that name. */
  #bySource: WeakMap<Source, Table> | undefined;

  private constructor(epoch: ConfigurationRevision, tables: ReadonlyMap<string, Table>, bytes: number, isWhole = true) {
    this.isWhole = isWhole;
    this.revision = epoch;
    this.#tables = tables;
    this.bytes = bytes;
  }

  isBootstrapped(source: Source): boolean {
    if (!("bootstrapObjects" in source)) return true;
    const key = bootstrappedKey(source);
    return this.#tables.get(prefixesOf(key)[0])?.has(key) ?? false;
  }

  /** Only what it takes to read objects. A large configuration could not leave the memory while a stream had it all. */
  forStream(): CachedConfiguration {
    if (this.bytes <= KEPT_WHOLE_BYTES) return this;
    const tables = new Map(STREAM_SOURCES.map((source) => [resourcePrefix(source), this.table(source)]));
    return new CachedConfiguration(this.revision, tables, 0, false);
  }

  table<T = Json>(source: Source): Table<T> {
    this.#bySource ??= new WeakMap();
    let table = this.#bySource.get(source);
    if (!table) {
      table = this.#find(source);
      this.#bySource.set(source, table);
    }
    return table as Table<T>;
  }

  #find(source: Source): Table {
    // An empty table could let through what the real one would refuse.
    if (!this.isWhole && !this.#tables.has(resourcePrefix(source)))
      throw new Error(`a stream has let go of the configuration's ${source.plural}`);
    if (!this.isBootstrapped(source)) return bootstrapTable(source as Resource);
    return this.#tables.get(resourcePrefix(source)) ?? EMPTY;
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
    return new CachedConfiguration(epoch, tables, bytes, base.isWhole);
  }
}
