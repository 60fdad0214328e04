import { type Key, prefixesOf } from "../machinery/store/keys.ts";
import type { Range } from "../machinery/store/store.ts";

/** The sockets that watch one range. Their events are matched and printed once. */
export type Audience = { readonly range: Range; readonly sockets: Set<WebSocket> };

/** Finds who may care about a key without looking at anyone else. */
export class Audiences {
  readonly #byPrefix = new Map<string, Map<string, Audience>>();
  readonly #bySocket = new Map<WebSocket, Audience>();

  get size(): number {
    return this.#bySocket.size;
  }

  sockets(): Iterable<WebSocket> {
    return this.#bySocket.keys();
  }

  add(socket: WebSocket, range: Range): void {
    const id = JSON.stringify(range);
    const audiences = this.#byPrefix.get(range.prefix) ?? new Map<string, Audience>();
    const audience = audiences.get(id) ?? { range, sockets: new Set() };
    audience.sockets.add(socket);
    this.#byPrefix.set(range.prefix, audiences.set(id, audience));
    this.#bySocket.set(socket, audience);
  }

  delete(socket: WebSocket): void {
    const audience = this.#bySocket.get(socket);
    this.#bySocket.delete(socket);
    if (!audience?.sockets.delete(socket) || audience.sockets.size) return;
    const audiences = this.#byPrefix.get(audience.range.prefix);
    audiences?.delete(JSON.stringify(audience.range));
    if (!audiences?.size) this.#byPrefix.delete(audience.range.prefix);
  }

  *covering(key: Key): Generator<Audience> {
    for (const prefix of prefixesOf(key)) yield* this.#byPrefix.get(prefix)?.values() ?? [];
  }
}
