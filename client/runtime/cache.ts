import type { LabelSelector } from "../../machinery/generated/meta.v1.ts";
import { parseLabelSelector } from "../../machinery/selectors/parse.ts";
import { selects, toSelector } from "../../machinery/selectors/selector.ts";
import type { ApiObject } from "../ref.ts";

type Lookup<T> = (value: string) => T[];
export type Indexer<T> = (object: T) => readonly (string | undefined)[];
type Index<T> = Map<string, Map<string, T>>;

/** Objects as last seen. They are shared between readers: never change one. */
export type Lister<T> = {
  /** By `namespace/name`, or by the bare name outside namespaces. */
  get(key: string): T | undefined;
  list(filter?: { namespace?: string; labelSelector?: string | LabelSelector }): T[];
  /** Files each object, present and future, under the values given for it. One function makes one index. */
  index(valuesOf: Indexer<T>): Lookup<T>;
};

const namespaceOf = ({ metadata }: ApiObject): (string | undefined)[] => [metadata.namespace];

function file<T extends ApiObject>(index: Index<T>, valuesOf: Indexer<T>, key: string, object: T): void {
  for (const value of valuesOf(object))
    if (value !== undefined) index.set(value, (index.get(value) ?? new Map()).set(key, object));
}

export function matching<T extends ApiObject>(objects: T[], labelSelector: string | LabelSelector | undefined): T[] {
  if (!labelSelector) return objects;
  const selector = typeof labelSelector === "string" ? parseLabelSelector(labelSelector) : toSelector(labelSelector);
  return objects.filter(({ metadata }) => selects(selector, metadata.labels));
}

export class Cache<T extends ApiObject> implements Lister<T> {
  readonly #objects = new Map<string, T>();
  readonly #indexes = new Map<Indexer<T>, Index<T>>();

  get(key: string): T | undefined {
    return this.#objects.get(key);
  }

  list({ namespace, labelSelector }: Parameters<Lister<T>["list"]>[0] = {}): T[] {
    return matching(namespace ? this.index(namespaceOf)(namespace) : [...this.#objects.values()], labelSelector);
  }

  index(valuesOf: Indexer<T>): Lookup<T> {
    const index: Index<T> = this.#indexes.get(valuesOf) ?? new Map();
    if (!this.#indexes.has(valuesOf)) for (const [key, object] of this.#objects) file(index, valuesOf, key, object);
    this.#indexes.set(valuesOf, index);
    return (value) => [...(index.get(value)?.values() ?? [])];
  }

  set(key: string, object: T): void {
    this.delete(key);
    this.#objects.set(key, object);
    for (const [valuesOf, index] of this.#indexes) file(index, valuesOf, key, object);
  }

  delete(key: string): void {
    const object = this.#objects.get(key);
    if (!object) return;
    this.#objects.delete(key);
    for (const [valuesOf, index] of this.#indexes)
      for (const value of valuesOf(object)) {
        if (value === undefined) continue;
        index.get(value)?.delete(key);
        if (!index.get(value)?.size) index.delete(value);
      }
  }
}
