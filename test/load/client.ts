import type { IncomingMessage } from "node:http";
import { Agent, request } from "node:https";
import { setTimeout as sleep } from "node:timers/promises";
import type { TenantAccess } from "../../cli/serve/kubeconfig.ts";

export type Answer = { status: number; text: string };

/** What the server may answer under load, besides what was asked for. */
const BUSY = [429, 504];
const ATTEMPTS = 3;

/** All that a run has seen. */
export class Ledger {
  readonly counts = new Map<string, number>();
  readonly faults: string[] = [];

  note(what: string): void {
    this.counts.set(what, (this.counts.get(what) ?? 0) + 1);
  }
}

/** One tenant's administrator. Any answer that is neither expected nor a plea for patience is a fault. */
export class LoadClient {
  readonly #access: TenantAccess;
  readonly #agent: Agent;
  readonly ledger: Ledger;

  constructor(access: TenantAccess, ledger: Ledger) {
    this.#access = access;
    this.#agent = new Agent({ keepAlive: true, maxFreeSockets: 4, timeout: 2000, ca: access.ca });
    this.ledger = ledger;
  }

  /** The runtime drops a connection that sends no request for some seconds, which a busy machine can bring about. */
  async open(method: string, path: string, body?: unknown, headers: object = {}): Promise<IncomingMessage> {
    for (let attempt = 1; ; attempt++) {
      try {
        return await this.#open(method, path, body, headers);
      } catch (error) {
        if (attempt === ATTEMPTS || !["ECONNRESET", "EPIPE"].includes(error.code)) throw error;
        this.ledger.note("connections dropped");
      }
    }
  }

  async #open(method: string, path: string, body: unknown, headers: object): Promise<IncomingMessage> {
    const { url, token } = this.#access;
    const all = { authorization: `Bearer ${token}`, "content-type": "application/json", ...headers };
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      request(url + path, { method, headers: all, agent: this.#agent }, resolve)
        .on("error", reject)
        .end(typeof body === "object" ? JSON.stringify(body) : body);
    });
    this.ledger.note(String(response.statusCode));
    return response.on("error", () => {});
  }

  async send(method: string, path: string, body?: unknown, headers?: object, expected: number[] = []): Promise<Answer> {
    const response = await this.open(method, path, body, headers);
    const status = response.statusCode ?? 0;
    const text = Buffer.concat(await response.toArray()).toString();
    if (status >= 300 && !BUSY.includes(status) && !expected.includes(status))
      this.ledger.faults.push(`${method} ${path} answered ${status}: ${text.slice(0, 300)}`);
    return { status, text };
  }

  /** Nothing, if the server is busy. */
  async stream(path: string, headers?: object): Promise<IncomingMessage | undefined> {
    const response = await this.open("GET", path, undefined, headers);
    if (response.statusCode === 200) return response;
    if (!BUSY.includes(response.statusCode ?? 0))
      this.ledger.faults.push(`GET ${path} answered ${response.statusCode}`);
    response.resume();
    return undefined;
  }

  /** For what a load depends on: it tries until the server has time. */
  async insist(method: string, path: string, body?: unknown, headers?: object): Promise<Answer> {
    for (; ; await sleep(1000)) {
      const answer = await this.send(method, path, body, headers, [409]);
      if (!BUSY.includes(answer.status)) return answer;
    }
  }

  close(): void {
    this.#agent.destroy();
  }
}
