import { parseJson, printJson } from "../machinery/json.ts";
import { NetworkError, refusal } from "./errors.ts";
import { type RateLimit, sleep, TokenBucket } from "./timing.ts";

export type Fetch = (request: Request) => Response | Promise<Response>;

/** The part of a WebSocket that a watch uses. */
export type Socket = {
  addEventListener(type: "open" | "error", listener: () => void): void;
  addEventListener(type: "message", listener: (event: { data: unknown }) => void): void;
  addEventListener(type: "close", listener: (event: { code: number }) => void): void;
  close(): void;
};

/** `refused` is a token that has just got a 401. If another is returned, the request is sent once more with that. */
export type TokenSource = (request: { refused?: string }) => string | undefined | Promise<string | undefined>;

export type ClientOptions = {
  /** With its path prefix, if it has one: `https://host/clusters/NAME`. */
  server: string;
  /** A function is asked before every request. */
  token?: string | TokenSource;
  fetch?: Fetch;
  /** For an object whose namespace nothing else names. Defaults to `default`. */
  namespace?: string;
  /** Who writes, in `managedFields`. */
  fieldManager?: string;
  headers?: Readonly<Record<string, string>> | [string, string][];
  /** Off unless given. */
  rateLimit?: RateLimit;
  /** How often to repeat a request answered with `Retry-After`. With 0 and no rate limit, requests set no timer. */
  retries?: number;
  /** Defaults to `http`. */
  watchOver?: "http" | "websocket";
  /** Instead of the standard `WebSocket`, which can send no header. */
  openSocket?: (url: string, protocols: string[], accept: string | undefined) => Socket | Promise<Socket>;
};

export type Query = Readonly<Record<string, string | number | boolean | undefined>>;

export type RequestOptions = {
  method?: string;
  query?: Query;
  /** A string is sent as it is, all else as JSON. */
  body?: unknown;
  contentType?: string;
  accept?: string;
  signal?: AbortSignal;
};

const DEFAULT_RETRIES = 5;
/** A server that asks for more gets its refusal handed to the caller. */
const MAX_RETRY_AFTER_SECONDS = 60;

/** Requests to one server: credentials, pacing, and answers turned into values or errors. */
export class Transport {
  readonly options: ClientOptions;
  readonly #server: string;
  readonly #bucket: TokenBucket | undefined;

  constructor(options: ClientOptions) {
    if (!/^https?:\/\/[^/]/i.test(options.server))
      throw new TypeError(`server must be an http or https URL, not ${JSON.stringify(options.server)}`);
    this.options = options;
    this.#server = options.server.replace(/\/$/, "");
    this.#bucket = options.rateLimit && new TokenBucket(options.rateLimit);
  }

  url(path: string, query: Query = {}): string {
    // Anything else could change the host that the token goes to.
    if (!path.startsWith("/")) throw new TypeError(`a path must start with "/", not ${JSON.stringify(path)}`);
    const search = new URLSearchParams();
    for (const [key, value] of Object.entries(query)) if (value !== undefined) search.set(key, String(value));
    return search.size ? `${this.#server}${path}${path.includes("?") ? "&" : "?"}${search}` : this.#server + path;
  }

  async token(refused?: string): Promise<string | undefined> {
    const { token } = this.options;
    return typeof token === "function" ? token({ refused }) : token;
  }

  /** Any path, answered in JSON. */
  async request<T>(path: string, options: RequestOptions = {}): Promise<T> {
    const response = await this.send(path, options);
    const text = await this.#reach(() => response.text(), options.signal);
    try {
      return parseJson<T>(text);
    } catch {
      throw new NetworkError(this.#server, `the body of ${path} is not JSON: ${JSON.stringify(text.slice(0, 80))}`);
    }
  }

  /** Any path, with the body of a successful answer left unread. */
  async send(path: string, options: RequestOptions = {}): Promise<Response> {
    const { fetch: deliver = fetch, retries = DEFAULT_RETRIES } = this.options;
    const { signal } = options;
    let renewed: string | undefined;
    for (let attempt = 0; ; attempt++) {
      if (this.#bucket) await sleep(this.#bucket.reserve(), signal);
      const token = renewed ?? (await this.token());
      const request = this.#build(path, token, options);
      signal?.throwIfAborted();
      const response = await this.#reach(() => deliver(request), signal);
      if (response.ok) return response;

      const error = refusal(response, await this.#reach(() => response.text(), signal));
      if (error.code === 401 && token && !renewed) {
        renewed = await this.token(token);
        if (renewed && renewed !== token) continue;
      }
      const seconds = error.details?.retryAfterSeconds ?? Number.POSITIVE_INFINITY;
      const isTransient = error.code === 429 || error.code >= 500;
      if (!isTransient || attempt >= retries || seconds > MAX_RETRY_AFTER_SECONDS) throw error;
      await sleep(seconds * 1000, signal);
    }
  }

  #build(
    path: string,
    token: string | undefined,
    { method, query, body, contentType, accept, signal }: RequestOptions,
  ): Request {
    const headers = new Headers(this.options.headers);
    if (token) headers.set("Authorization", `Bearer ${token}`);
    headers.set("Accept", accept ?? "application/json");
    if (body !== undefined) headers.set("Content-Type", contentType ?? "application/json");
    const text = body === undefined || typeof body === "string" ? body : printJson(body);
    return new Request(this.url(path, query), { method, headers, body: text, signal });
  }

  async #reach<T>(step: () => T | Promise<T>, signal: AbortSignal | undefined): Promise<T> {
    try {
      return await step();
    } catch (cause) {
      signal?.throwIfAborted();
      throw new NetworkError(this.#server, cause);
    }
  }
}
