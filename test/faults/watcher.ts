import { get } from "node:https";
import type { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { createWebSocketStream, WebSocket } from "ws";
import type { Random } from "../support/random.ts";
import type { Bookmark, Change, Session } from "./history.ts";
import { eitherWorker, now, SELECTOR, type Site, versionOf } from "./site.ts";

export type Manner = {
  readonly isSocket: boolean;
  readonly isSelective: boolean;
  /** Its events are the collection's log, so compaction waits for it. */
  readonly isWitness: boolean;
};

/** Past this the client moves to a new connection. */
const MAX_SESSION_BYTES = 24 * 1024 * 1024;
const RECONNECT_MS = 100;

/** Follows a collection as an informer does, and records each connection. */
export class Watcher {
  readonly site: Site;
  readonly manner: Manner;
  readonly #random: Random;
  #isStopped = false;
  #resumesAt = 0;
  #absence: Promise<void> | undefined;
  #leave = (): void => {};
  cursor: number;

  constructor(site: Site, manner: Manner, after: number, random: Random) {
    this.site = site;
    this.manner = manner;
    this.cursor = after;
    this.#random = random;
  }

  async run(): Promise<void> {
    while (!this.#isStopped) {
      const [start, after, events] = [now(), this.cursor, []];
      const ending = await this.#follow(events).catch(() => "cut" as const);
      const { log, sessions } = this.site.collection;
      const { isSelective } = this.manner;
      sessions.push({
        start,
        end: now(),
        after,
        isSelective,
        events,
        ending: this.#isStopped || this.#absence ? "left" : ending,
      });
      this.#leave();
      // Where a new list would put it, or else exactly at the boundary of compaction.
      if (ending === "expired")
        this.cursor = this.#random.pick([log, this.site.collection.compactions]).at(-1)?.revision ?? after;
      if (ending === "cut") await sleep(RECONNECT_MS);
      await this.#absence;
      this.#absence = undefined;
    }
  }

  stall(milliseconds: number): void {
    this.#resumesAt = now() + milliseconds;
  }

  /** Disconnects, and resumes from its cursor once `absence` has settled. */
  leaveFor(absence: Promise<void>): void {
    this.#absence = absence;
    this.#leave();
  }

  stop(): void {
    this.#isStopped = true;
    this.#leave();
  }

  async #open(): Promise<Readable> {
    const { api, path } = this.site;
    const query = `watch=1&allowWatchBookmarks=true&resourceVersion=${this.cursor}`;
    const url = `${api.url}${path}?${query}&${this.manner.isSelective ? SELECTOR : ""}`;
    const headers = { authorization: `Bearer ${api.token}`, origin: api.url, ...eitherWorker(this.#random) };
    if (this.manner.isSocket) {
      const socket = new WebSocket(url, { ca: api.ca, headers });
      this.#leave = () => socket.terminate();
      return createWebSocketStream(socket);
    }
    return new Promise((resolve, reject) => {
      const request = get(url, { ca: api.ca, headers, agent: false }, resolve).on("error", reject);
      this.#leave = () => request.destroy();
    });
  }

  async #follow(events: (Change | Bookmark)[]): Promise<Session["ending"]> {
    let [rest, bytes] = ["", 0];
    for await (const chunk of await this.#open()) {
      const lines = (rest + chunk).split("\n");
      rest = lines.pop() ?? "";
      for (const { type, object } of lines.map((line) => JSON.parse(line))) {
        if (!object || type === "ERROR") return object?.code === 410 ? "expired" : "cut";
        const event = { type, ...versionOf(object) };
        events.push(event);
        if (this.manner.isWitness && type !== "BOOKMARK") this.site.collection.log.push(event);
        this.cursor = event.revision;
      }
      bytes += chunk.length;
      if (bytes > MAX_SESSION_BYTES) return "left";
      if (this.#resumesAt > now()) await sleep(this.#resumesAt - now());
    }
    return "cut";
  }
}
