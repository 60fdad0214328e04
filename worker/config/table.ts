import type { Named, ViewTable } from "../../machinery/configuration.ts";
import type { Json } from "../../machinery/json.ts";
import type { Key } from "../../machinery/store/keys.ts";
import { splitKey } from "../../machinery/store/keys.ts";
import { compareTexts } from "../../machinery/text.ts";

/** No configuration view is a deletion. */
type Change<T> = readonly [key: Key, view: T | undefined];

/**
 * The configuration views of one resource. It stays the same object until one of them changes. Copying ten thousand takes longer
 * than a whole write, so the next table shares them and copies only the recent changes, until those are too many.
 */
export class Table<T = Json> implements ViewTable<T> {
  readonly #settled: ReadonlyMap<Key, T>;
  readonly #recent: ReadonlyMap<Key, T | undefined>;
  #byNamespace: ReadonlyMap<string, Named<T>[]> | undefined;

  constructor(settled: ReadonlyMap<Key, T> = new Map(), recent: ReadonlyMap<Key, T | undefined> = new Map()) {
    this.#settled = settled;
    this.#recent = recent;
  }

  get(key: Key): T | undefined {
    return (this.#recent.has(key) ? this.#recent : this.#settled).get(key);
  }

  has(key: Key): boolean {
    return this.get(key) !== undefined;
  }

  with(changes: readonly Change<T>[]): Table<T> {
    const recent = new Map([...this.#recent, ...changes]);
    const next = new Table(this.#settled, recent);
    return recent.size ** 2 > this.#settled.size ? new Table(new Map(next)) : next;
  }

  inNamespace(namespace: string): readonly Named<T>[] {
    this.#byNamespace ??= Map.groupBy(
      [...this].sort(([a], [b]) => compareTexts(a, b)).map(([key, view]) => ({ ...splitKey(key), view })),
      (named) => named.namespace,
    );
    return this.#byNamespace.get(namespace) ?? [];
  }

  *values(): Generator<T> {
    for (const [, view] of this) yield view;
  }

  /** In no particular order. */
  *[Symbol.iterator](): Generator<readonly [Key, T]> {
    for (const entry of this.#settled) if (!this.#recent.has(entry[0])) yield entry;
    for (const [key, view] of this.#recent) if (view !== undefined) yield [key, view];
  }
}
