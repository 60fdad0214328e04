import { EVENT_ID, type Event, SCALAR_STYLE, type ScalarEvent } from "js-yaml";
import { isObject, type Json, type JsonObject, put } from "../json.ts";
import { StatusError } from "../status.ts";
import { checkTree, decodeJson, lineAt, MAX_DUPLICATES, MAX_VALUES, type OnDuplicate, withoutBom } from "./json.ts";
import { printPath } from "./path.ts";
import { invalidYaml, type ParsedYaml, parseYaml, scalarText } from "./yaml-events.ts";
import { readPlainScalar, readTaggedScalar } from "./yaml-scalars.ts";

/** What aliases and merges may add to a document, in characters of the JSON that they stand for. */
const MAX_EXPANSION = 3 * 1024 * 1024;
/** The least that a value takes in JSON, with its quotes or brackets and its comma. */
const VALUE_OVERHEAD = 3;

/** As in Kubernetes, YAML is UTF-8 or, after a byte order mark, UTF-16. Other bytes are refused, not replaced. */
export function yamlText(bytes: Uint8Array): string {
  const encoding = bytes[0] === 0xff ? "utf-16le" : bytes[0] === 0xfe ? "utf-16be" : "utf-8";
  try {
    return new TextDecoder(encoding, { fatal: true, ignoreBOM: false }).decode(bytes);
  } catch {
    throw invalidYaml(`the text is not valid ${encoding.toUpperCase()}`);
  }
}

/** Kubernetes reads no further than a body's first document, so the rest need not even parse. */
export function upToSecondDocument(text: string): string {
  if (!text.includes("\n---") && !text.includes("\n...")) return text;
  const content = text.search(/^ *(?!---|\.\.\.)[^\s#%]/m);
  const length = content < 0 ? -1 : text.slice(content).search(/\n(?:---|\.\.\.)(?![^ \t\r\n])/);
  return length < 0 ? text : text.slice(0, content + length + 1);
}

/** The first document that is not empty. Of duplicate keys the last wins, and their paths go to `onDuplicate`. */
export function decodeYaml(text: string, onDuplicate?: OnDuplicate): Json {
  const source = withoutBom(text);
  // kubectl and Helm apply JSON under YAML's media type, and that parses many times faster.
  if (/^\s*\{\s*"/.test(source)) {
    try {
      return decodeJson(source, onDuplicate);
    } catch (error) {
      if (!(error instanceof StatusError)) throw error;
    }
  }
  const [value = null] = new Reader(parseYaml(source), onDuplicate).documents();
  checkTree(value);
  return value;
}

/** Every document that is not empty, as in a file of manifests. */
export function decodeYamlDocuments(text: string): Json[] {
  const documents = [...new Reader(parseYaml(withoutBom(text)), undefined).documents()];
  for (const document of documents) checkTree(document);
  return documents;
}

/** Builds values from the parser's events. An alias shares its anchor's value, and is charged that value's size. */
class Reader {
  readonly #source: string;
  readonly #events: Event[];
  readonly #onDuplicate: OnDuplicate | undefined;
  readonly #anchors = new Map<string, { value: Json; size: number; values: number } | "open">();
  readonly #path: (string | number)[] = [];
  #position = 0;
  #size = 0;
  #values = 0;
  #expansion = 0;
  #duplicates = 0;

  constructor({ source, events }: ParsedYaml, onDuplicate: OnDuplicate | undefined) {
    this.#source = source;
    this.#events = events;
    this.#onDuplicate = onDuplicate;
  }

  *documents(): Generator<Json> {
    while (this.#events[this.#position++]?.type === EVENT_ID.DOCUMENT) {
      while (!this.#closes()) {
        const value = this.#node();
        if (value !== null) yield value;
      }
    }
  }

  /** Steps over the end of a collection or a document, if that is next. */
  #closes(): boolean {
    const type = this.#events[this.#position]?.type ?? EVENT_ID.POP;
    if (type === EVENT_ID.POP) this.#position++;
    return type === EVENT_ID.POP;
  }

  #node(): Json {
    const event = this.#events[this.#position++];
    if (!event || !("anchorStart" in event)) throw invalidYaml("a value is missing");
    const anchor = event.anchorStart < 0 ? "" : this.#source.slice(event.anchorStart, event.anchorEnd);
    if (event.type === EVENT_ID.ALIAS) return this.#alias(anchor);

    if (anchor) this.#anchors.set(anchor, "open");
    const sizeBefore = this.#size;
    const valuesBefore = this.#values++;
    this.#size += VALUE_OVERHEAD;
    const value =
      event.type === EVENT_ID.SCALAR
        ? this.#scalar(event)
        : event.type === EVENT_ID.MAPPING
          ? this.#map()
          : this.#list();
    if (anchor)
      this.#anchors.set(anchor, { value, size: this.#size - sizeBefore, values: this.#values - valuesBefore });
    return value;
  }

  #alias(name: string): Json {
    const anchor = this.#anchors.get(name);
    if (!anchor) throw invalidYaml(`unknown anchor '${name}' referenced`);
    if (anchor === "open") throw invalidYaml(`anchor '${name}' value contains itself`);
    this.#size += anchor.size;
    this.#values += anchor.values;
    this.#expand(anchor.size);
    return anchor.value;
  }

  #expand(size: number): void {
    this.#expansion += size;
    if (this.#expansion > MAX_EXPANSION || this.#values > MAX_VALUES)
      throw invalidYaml("document contains excessive aliasing");
  }

  #scalar(event: ScalarEvent): Json {
    const text = scalarText(this.#source, event);
    this.#size += text.length;
    if (event.tagStart < 0) return event.style === SCALAR_STYLE.PLAIN ? readPlainScalar(text) : text;
    return readTaggedScalar(this.#source.slice(event.tagStart, event.tagEnd), text);
  }

  #list(): Json[] {
    const items: Json[] = [];
    while (!this.#closes()) items.push(this.#nodeAt(items.length));
    return items;
  }

  #nodeAt(step: string | number): Json {
    this.#path.push(step);
    const value = this.#node();
    this.#path.pop();
    return value;
  }

  #map(): JsonObject {
    const map: JsonObject = {};
    while (!this.#closes()) {
      const event = this.#events[this.#position];
      const key = keyOf(this.#node());
      const isMerge = key === "<<" && event?.type === EVENT_ID.SCALAR && event.style === SCALAR_STYLE.PLAIN;
      const start = startOf(this.#events[this.#position]) ?? startOf(event) ?? 0;
      if (isMerge) this.#merge(map, this.#node(), start);
      else this.#set(map, key, this.#nodeAt(key), start);
    }
    return map;
  }

  /** Kubernetes counts a key that overrides a merged one as a duplicate too. */
  #set(map: JsonObject, key: string, value: Json | undefined, start: number): void {
    if (Object.hasOwn(map, key) && this.#duplicates++ < MAX_DUPLICATES)
      this.#onDuplicate?.(printPath([...this.#path, key]), key, () => lineAt(this.#source, start));
    put(map, key, value);
  }

  /** As in Kubernetes, a merge also replaces the keys written before it. Among its sources, the first wins. */
  #merge(map: JsonObject, sources: Json, start: number): void {
    for (const source of Array.isArray(sources) ? sources.toReversed() : [sources]) {
      if (!isObject(source)) throw invalidYaml("map merge requires map or sequence of maps as the value");
      const entries = Object.entries(source);
      this.#expand(entries.length * VALUE_OVERHEAD);
      for (const [key, value] of entries) this.#set(map, key, value, start);
    }
  }
}

function keyOf(value: Json): string {
  if (typeof value === "object") throw invalidYaml("a map key must be a string, a number or a boolean");
  return String(value);
}

/** Where a value starts in the text. An empty one is nowhere. */
function startOf(event: Event | undefined): number | undefined {
  if (!event || !("anchorStart" in event)) return undefined;
  if (event.type === EVENT_ID.ALIAS) return event.anchorStart;
  if (event.type !== EVENT_ID.SCALAR) return event.start;
  // A block's text starts on the line after its header.
  return event.valueStart < 0 ? undefined : event.valueStart - (event.style === SCALAR_STYLE.PLAIN ? 0 : 1);
}
