import { type Key, prefixesOf } from "../machinery/store/keys.ts";
import type { Candidate } from "../machinery/store/matching.ts";
import type { Range } from "../machinery/store/rpc.ts";

/** What a socket keeps through hibernation. */
export type Watched = Range & { readonly defers?: boolean };

/** Sockets that watch one range. Their events are matched and printed once, and sent in one go. */
export type WatcherGroup = { readonly id: string; readonly range: Watched; readonly sockets: Set<WebSocket> };

export const MAX_GROUP_SOCKETS = 128;

/** A label or field that some ranges pin to one value, such as a kubelet's `spec.nodeName`; or none, for all others. */
type Route = {
  valueIn(object: Candidate): string | undefined;
  readonly byValue: Map<string, Map<string, WatcherGroup>>;
};

function routeOf({ labels, fields }: Range): { name: string; value: string; valueIn: Route["valueIn"] } {
  const [label, field] = [labels, fields].map((selector) =>
    selector?.find(({ operator, values }) => operator === "In" && values.length === 1),
  );
  if (label)
    return { name: `label ${label.key}`, value: label.values.join(), valueIn: (object) => object.label(label.key) };
  if (field)
    return { name: `field ${field.key}`, value: field.values.join(), valueIn: (object) => object.field(field.key) };
  return { name: "", value: "", valueIn: () => "" };
}

function entry<K, V>(map: Map<K, V>, key: K, create: () => V): V {
  const value = map.get(key) ?? create();
  map.set(key, value);
  return value;
}

/** Finds who may care about a change, by its key and then by its labels and fields, without looking at anyone else. */
export class WatcherGroups {
  readonly #byPrefix = new Map<string, Map<string, Route>>();
  readonly #bySocket = new Map<WebSocket, WatcherGroup>();

  get size(): number {
    return this.#bySocket.size;
  }

  sockets(): Iterable<WebSocket> {
    return this.#bySocket.keys();
  }

  add(socket: WebSocket, range: Watched): void {
    const { name, value, valueIn } = routeOf(range);
    const routes = entry(this.#byPrefix, range.prefix, () => new Map<string, Route>());
    const { byValue } = entry(routes, name, (): Route => ({ valueIn, byValue: new Map() }));
    const groups = entry(byValue, value, () => new Map<string, WatcherGroup>());
    const text = JSON.stringify(range);
    let number = 0;
    while (groups.get(number + text)?.sockets.size === MAX_GROUP_SOCKETS) number++;
    const id = number + text;
    const group = entry(groups, id, (): WatcherGroup => ({ id, range, sockets: new Set() }));
    group.sockets.add(socket);
    this.#bySocket.set(socket, group);
  }

  delete(socket: WebSocket): void {
    const group = this.#bySocket.get(socket);
    this.#bySocket.delete(socket);
    if (!group?.sockets.delete(socket) || group.sockets.size) return;
    const { id, range } = group;
    const { name, value } = routeOf(range);
    const routes = this.#byPrefix.get(range.prefix);
    const byValue = routes?.get(name)?.byValue;
    const groups = byValue?.get(value);
    groups?.delete(id);
    if (!groups?.size) byValue?.delete(value);
    if (!byValue?.size) routes?.delete(name);
    if (!routes?.size) this.#byPrefix.delete(range.prefix);
  }

  /** `states` are the object before and after the change. */
  *concerned(key: Key, states: readonly Candidate[]): Generator<WatcherGroup> {
    for (const prefix of prefixesOf(key)) {
      for (const { valueIn, byValue } of this.#byPrefix.get(prefix)?.values() ?? []) {
        for (const value of new Set(states.map(valueIn)))
          if (value !== undefined) yield* byValue.get(value)?.values() ?? [];
      }
    }
  }
}
