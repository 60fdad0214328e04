import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { getCACertificates, setDefaultCACertificates } from "node:tls";
import type { TenantAccess } from "../../cli/serve/kubeconfig.ts";

// biome-ignore lint/suspicious/noExplicitAny: a test reaches into an answer, and fails if the field is not there
export type Body = any;

export type Answer = { status: number; headers: Headers; body: Body };
export type WatchEvent = { type: string; object: Body };

export interface Watch {
  readonly status: number;
  /** The next event, or nothing once the stream has ended. */
  next(): Promise<WatchEvent | undefined>;
  take(count: number): Promise<WatchEvent[]>;
  close(): void;
}

const PATCH_TYPES = {
  json: "application/json-patch+json",
  merge: "application/merge-patch+json",
  strategic: "application/strategic-merge-patch+json",
  apply: "application/apply-patch+yaml",
};
const PATIENCE_MS = 30_000;

const trusted = new Set<string>();

/** Lets this process's `fetch` and `WebSocket` trust a server's CA. */
export function trust(ca: string): void {
  if (trusted.has(ca)) return;
  trusted.add(ca);
  setDefaultCACertificates([...getCACertificates("default"), ca]);
}

/** One tenant's API under one token. Paths are the tenant's own, such as `/api/v1/namespaces`. */
export class Api implements TenantAccess {
  readonly name: string;
  readonly url: string;
  readonly token: string;
  readonly ca: string;

  constructor({ name, url, token, ca }: TenantAccess) {
    this.name = name;
    this.url = url;
    this.token = token;
    this.ca = ca;
    trust(ca);
  }

  /** The same tenant under another token; `""` for none. */
  as(token: string): Api {
    return new Api({ ...this, token });
  }

  fetch = (path: string, init: RequestInit = {}): Promise<Response> => {
    const headers = new Headers(init.headers);
    if (this.token && !headers.has("authorization")) headers.set("authorization", `Bearer ${this.token}`);
    return fetch(this.url + path, { ...init, headers });
  };

  /** Text and bytes are sent as they are, anything else as JSON. An answer in JSON is parsed. */
  async send(method: string, path: string, body?: unknown, headers: Record<string, string> = {}): Promise<Answer> {
    const isRaw = body === undefined || typeof body === "string" || body instanceof Uint8Array;
    const all = new Headers(headers);
    if (body !== undefined && !all.has("content-type")) all.set("content-type", "application/json");
    const response = await this.fetch(path, {
      method,
      headers: all,
      body: (isRaw ? body : JSON.stringify(body)) as BodyInit,
    });
    const text = await response.text();
    const isJson = text && response.headers.get("content-type")?.includes("json");
    return { status: response.status, headers: response.headers, body: isJson ? JSON.parse(text) : text };
  }

  get(path: string, headers?: Record<string, string>): Promise<Answer> {
    return this.send("GET", path, undefined, headers);
  }

  post(path: string, body: unknown, headers?: Record<string, string>): Promise<Answer> {
    return this.send("POST", path, body, headers);
  }

  put(path: string, body: unknown, headers?: Record<string, string>): Promise<Answer> {
    return this.send("PUT", path, body, headers);
  }

  patch(path: string, type: keyof typeof PATCH_TYPES, body: unknown): Promise<Answer> {
    return this.send("PATCH", path, body, { "content-type": PATCH_TYPES[type] });
  }

  delete(path: string, body?: unknown): Promise<Answer> {
    return this.send("DELETE", path, body);
  }

  /** For set-up: returns the created object, and throws unless the answer is 201. */
  async create(path: string, object: unknown): Promise<Body> {
    const { status, body } = await this.post(path, object);
    if (status !== 201) throw new Error(`POST ${path} answered ${status}: ${body.message ?? body}`);
    return body;
  }

  /** Polls until `holds`. */
  async until(path: string, holds: (answer: Answer) => unknown): Promise<Answer> {
    for (const deadline = Date.now() + PATIENCE_MS; ; await sleep(50)) {
      const answer = await this.get(path);
      if (holds(answer)) return answer;
      if (Date.now() > deadline)
        throw new Error(`GET ${path} never satisfied ${holds}: ${JSON.stringify(answer.body)}`);
    }
  }

  /** `path` includes `watch=1`. */
  async watch(path: string, headers?: Record<string, string>): Promise<Watch> {
    const abort = new AbortController();
    const response = await this.fetch(path, { headers, signal: abort.signal });
    const input = Readable.from(response.body ?? []);
    const lines = createInterface({ input })
      .on("error", () => {})
      [Symbol.asyncIterator]();

    async function next(): Promise<WatchEvent | undefined> {
      const { done, value } = await lines.next();
      if (done) return undefined;
      return value.trim() ? JSON.parse(value) : next();
    }

    async function take(count: number): Promise<WatchEvent[]> {
      const events: WatchEvent[] = [];
      while (events.length < count) {
        const event = await next();
        if (!event) throw new Error(`the watch ended after ${events.length} of ${count} events`);
        events.push(event);
      }
      return events;
    }

    return { status: response.status, next, take, close: () => abort.abort() };
  }
}
