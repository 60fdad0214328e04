import { type Json, own, parseJson, textOf, valueAt } from "../json.ts";
import { satisfies, selects } from "../selectors/selector.ts";
import { type Key, splitKey } from "./keys.ts";
import type { Attributes, Range } from "./rpc.ts";

/** One revision of an object as selectors see it. Each part is read and parsed when a selector first needs it. */
export class Candidate {
  readonly #key: Key;
  readonly #readAttributes: () => string;
  readonly #readBody: () => string;
  #attributes: Attributes | undefined;
  #content: Json | undefined;

  constructor(key: Key, readAttributes: () => string, readBody: () => string) {
    this.#key = key;
    this.#readAttributes = readAttributes;
    this.#readBody = readBody;
  }

  isIn({ labels, fields }: Range): boolean {
    if (labels?.length && !selects(labels, this.#parsed().labels)) return false;
    return fields?.every((requirement) => satisfies(this.field(requirement.key), requirement)) ?? true;
  }

  label(key: string): string | undefined {
    return own(this.#parsed().labels, key);
  }

  field(path: string): string {
    if (path === "metadata.name") return splitKey(this.#key).name;
    if (path === "metadata.namespace") return splitKey(this.#key).namespace;
    const recorded = own(this.#parsed().fields, path);
    if (recorded !== undefined) return recorded;
    // A CRD may make a field selectable after its objects were written.
    this.#content ??= parseJson(this.#readBody());
    return textOf(valueAt(this.#content, path.split(".")));
  }

  #parsed(): Attributes {
    this.#attributes ??= JSON.parse(this.#readAttributes()) as Attributes;
    return this.#attributes;
  }
}
