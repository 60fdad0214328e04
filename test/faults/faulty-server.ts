import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { type Server, startServer } from "../../cli/serve/server.ts";
import type { ServerOptions } from "../../cli/serve/settings.ts";
import { storeName } from "../../machinery/store/placement.ts";
import { bundleWorker } from "../../scripts/output.ts";
import { Api, type Body } from "../support/api.ts";
import { TENANTS } from "../support/identity.ts";

/** What happens to the next calls into one store, from a worker or from another store. */
export type Fault = {
  readonly store: string;
  /**
   * `hold` delays the call until the fault is lifted. `stray` fails it at once, and yet delivers it when the fault is
   * lifted. `overload` lets it through, and then fails it. `unknown method` is what a store of an earlier release says.
   */
  readonly effect: "lose call" | "lose answer" | "overload" | "hold" | "stray" | "unknown method";
  /** Default: any. The store's own `alarm` counts as a call. */
  readonly method?: string;
  /** Text in the call's arguments. */
  readonly mentions?: string;
  /** Default: 1. */
  readonly times?: number;
};

export interface Injected {
  /** Settles once a call has met the fault. */
  struck(): Promise<void>;
  /** How many have. */
  count(): Promise<number>;
  lift(): Promise<void>;
}

export type Activity = { starts: number; calls: number; last: string };
export type FaultyTenant = { readonly api: Api; store(name?: string): FaultyStore };
type Command = (...args: unknown[]) => Promise<Body>;

/** Sends a request through the other worker, which caches apart from the first. */
export const SECOND_WORKER = { "x-worker": "second" };
const PATIENCE_MS = 30_000;
const HISTORY_MS = 3_600_000;

export async function until(holds: () => unknown): Promise<void> {
  for (const deadline = Date.now() + PATIENCE_MS; !(await holds()); await sleep(10)) {
    if (Date.now() > deadline) throw new Error(`never satisfied: ${holds}`);
  }
}

export class FaultyStore {
  readonly #command: Command;
  readonly #name: string;

  constructor(command: Command, name: string) {
    this.#command = command;
    this.#name = name;
  }

  async inject(fault: Omit<Fault, "store">): Promise<Injected> {
    const id = randomUUID();
    await this.#command("inject", id, { ...fault, store: this.#name });
    const count = (): Promise<number> => this.#command("struck", id);
    return { count, struck: () => until(count), lift: () => this.#command("lift", id) };
  }

  /** As a deploy does: memory, sockets and calls under way are lost. */
  async abort(): Promise<void> {
    await this.call("crash").catch(() => {});
  }

  /** How often it was started, and how often asked for something. Asking this does not wake it. */
  activity(): Promise<Activity> {
    return this.#command("activity", this.#name);
  }

  call(method: string, ...args: unknown[]): Promise<Body> {
    return this.#command("call", this.#name, method, ...args);
  }

  /** Ages the log up to exactly this revision, and lets the store's own job compact it. */
  async compact(revision: number | string, { leavesVacant = false } = {}): Promise<void> {
    const time = leavesVacant ? `iif(revision <= (SELECT compacted FROM state), 0, ${Date.now() - HISTORY_MS})` : 0;
    await this.call("query", `UPDATE log SET time = ${time} WHERE revision <= ${revision} AND time > 0`);
    await until(async () => {
      const [{ compacted }] = await this.call("query", "SELECT compacted FROM state");
      if (compacted >= Number(revision)) return true;
      await this.call("query", "UPDATE jobs SET due = 0 WHERE kind = 'store/compact'");
      await this.call("setAlarm", Date.now());
      return false;
    });
  }
}

/** A server of its own, on loopback, whose stores fail on request. */
export class FaultyServer {
  readonly #server: Server;
  readonly #root: Api;

  private constructor(server: Server) {
    this.#server = server;
    this.#root = new Api(server.root);
  }

  static async start(dataDir: string, options: ServerOptions["options"] = {}): Promise<FaultyServer> {
    const worker = join(dataDir, "faulty-worker.js");
    await bundleWorker("test/faults/worker.ts", worker);
    return new FaultyServer(await startServer({ port: 0, dataDir, worker, options }));
  }

  get root(): Api {
    return this.#root;
  }

  get dataDir(): string {
    return this.#server.dataDir;
  }

  /** Of the stores that serve the tenant now, which a restore replaces. */
  async mainOf({ name }: Api): Promise<FaultyStore> {
    const { metadata, status } = (await this.#root.get(`${TENANTS}/${name}`)).body;
    return new FaultyStore(this.#command, storeName({ id: status.stores ?? metadata.uid }, "main"));
  }

  async newTenant(spec: object = {}): Promise<FaultyTenant> {
    const api = new Api(await this.#server.createTenant(`t${randomUUID().slice(0, 8)}`, spec));
    const { uid: id } = (await this.#root.get(`${TENANTS}/${api.name}`)).body.metadata;
    return { api, store: (name = "main") => new FaultyStore(this.#command, storeName({ id }, name)) };
  }

  async setLimits({ name }: Api, limits: object): Promise<void> {
    const { status, body } = await this.#root.patch(`${TENANTS}/${name}`, "merge", { spec: { limits } });
    if (status !== 200) throw new Error(body.message);
  }

  /** `kill -9`. Settles once the launcher has started the runtime again. */
  async kill(): Promise<void> {
    const pid = Number(this.#server.pid());
    process.kill(pid, "SIGKILL");
    await until(() => this.#server.pid() !== pid);
    await until(() => this.#root.get("/readyz").catch(() => false));
  }

  stop(): Promise<void> {
    return this.#server.stop();
  }

  readonly #command: Command = async (...args) => {
    const response = await fetch(`${this.#server.url}/faults`, { method: "POST", body: JSON.stringify(args) });
    const { result, error } = await response.json();
    if (error) throw new Error(error);
    return result;
  };
}
