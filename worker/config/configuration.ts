import { TENANT } from "../../apis/tenancy/record.ts";
import type { Configuration, Source } from "../../machinery/configuration.ts";
import { type Json, parseJson, printJson } from "../../machinery/json.ts";
import type { Resource } from "../../machinery/resource.ts";
import { unavailable } from "../../machinery/status.ts";
import { keyOf, prefixesOf, resourcePrefix } from "../../machinery/store/keys.ts";
import type { ConfigurationChanges, ConfigurationRevision } from "../../machinery/store/rpc.ts";
import { TRUST } from "../../machinery/trust.ts";
import { BOOTSTRAPPED, bootstrapObjectsOf, bootstrappedKey } from "./bootstrap-objects.ts";
import { Table } from "./table.ts";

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

type Size = { readonly bytes: number; readonly discarded: number };

const NOTHING: Size = { bytes: 0, discarded: 0 };

export class CachedConfiguration implements Configuration {
  static readonly NONE = new CachedConfiguration(0, new Map(), NOTHING, true);

  readonly revision: ConfigurationRevision;
  readonly bytes: number;
  /** The bytes of all views that this revision and those before it have replaced. */
  readonly discarded: number;
  readonly isWhole: boolean;
  readonly #tables: ReadonlyMap<string, Table>;
  /** A request asks for dozens of tables, and to find one by its name is to build and hash that name. */
  #bySource: WeakMap<Source, Table> | undefined;
  #forStream: CachedConfiguration | undefined;

  private constructor(
    revision: ConfigurationRevision,
    tables: ReadonlyMap<string, Table>,
    size: Size,
    isWhole: boolean,
  ) {
    this.revision = revision;
    this.#tables = tables;
    this.bytes = size.bytes;
    this.discarded = size.discarded;
    this.isWhole = isWhole;
  }

  isBootstrapped(source: Source): boolean {
    if (!("bootstrapObjects" in source)) return true;
    const key = bootstrappedKey(source);
    return this.#tables.get(prefixesOf(key)[0])?.has(key) ?? false;
  }

  /** Only what it takes to read objects. */
  forStream(): CachedConfiguration {
    if (!this.isWhole) return this;
    this.#forStream ??= new CachedConfiguration(
      this.revision,
      new Map(STREAM_SOURCES.map((source) => [resourcePrefix(source), this.table(source)])),
      NOTHING,
      false,
    );
    return this.#forStream;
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
      throw unavailable(`the request has let go of the ${source.plural} in its tenant's configuration`);
    if (!this.isBootstrapped(source)) return bootstrapTable(source as Resource);
    return this.#tables.get(resourcePrefix(source)) ?? EMPTY;
  }

  get<T = Json>(source: Source, namespace: string, name: string): T | undefined {
    return this.table<T>(source).get(keyOf(source, namespace, name));
  }

  with({ epoch, since, digests }: ConfigurationChanges): CachedConfiguration {
    if (epoch <= this.revision) return this;
    if (since > 0) return this.#changed(epoch, digests);
    const emptied = new CachedConfiguration(0, new Map(), { bytes: 0, discarded: this.discarded + this.bytes }, true);
    return emptied.#changed(epoch, digests);
  }

  /** For a later page of the difference that made this revision. */
  withMore({ digests }: ConfigurationChanges): CachedConfiguration {
    return this.#changed(this.revision, digests);
  }

  #changed(revision: ConfigurationRevision, digests: ConfigurationChanges["digests"]): CachedConfiguration {
    const tables = new Map(this.#tables);
    let [added, replaced] = [0, 0];
    for (const [prefix, changes] of Map.groupBy(digests, ([key]) => prefixesOf(key)[0])) {
      if (!this.isWhole && !tables.has(prefix)) continue;
      const table = tables.get(prefix) ?? EMPTY;
      for (const [key, view] of changes) {
        if (table.has(key)) replaced += key.length + printJson(table.get(key)).length;
        if (view !== null) added += key.length + view.length;
      }
      tables.set(prefix, table.with(changes.map(([key, text]) => [key, text === null ? undefined : parseJson(text)])));
    }
    const size = { bytes: this.bytes + added - replaced, discarded: this.discarded + replaced };
    return new CachedConfiguration(revision, tables, this.isWhole ? size : NOTHING, this.isWhole);
  }
}
