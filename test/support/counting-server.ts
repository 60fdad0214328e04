import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { type Server, startServer } from "../../cli/serve/server.ts";
import { bundleWorker } from "../../scripts/output.ts";
import { Api } from "./api.ts";
import { TENANTS } from "./identity.ts";

/** What a tenant's stores have cost. A wake-up is a store's start, or its alarm. Setting an alarm writes a row. */
export type Bill = { calls: string[]; wakeUps: number; rowsWritten: number; rowsRead: number };

export type CountedTenant = { readonly id: string; readonly api: Api };

const NOTHING: Bill = { calls: [], wakeUps: 0, rowsWritten: 0, rowsRead: 0 };
const HOUR_MS = 3_600_000;

/** A server of its own, on loopback, that counts what Cloudflare would bill. */
export class CountingServer {
  readonly #server: Server;
  readonly root: CountedTenant;

  private constructor(server: Server) {
    this.#server = server;
    this.root = { id: "root", api: new Api(server.root) };
  }

  static async start(dataDir: string): Promise<CountingServer> {
    const worker = join(dataDir, "counting-worker.js");
    await bundleWorker("test/support/counting-worker.ts", worker);
    return new CountingServer(await startServer({ port: 0, dataDir, worker }));
  }

  async newTenant(): Promise<CountedTenant> {
    const api = new Api(await this.#server.createTenant(`t${randomUUID().slice(0, 8)}`));
    return { id: (await this.root.api.get(`${TENANTS}/${api.name}`)).body.metadata.uid, api };
  }

  /** Puts the clock forward and waits for what has come due. Any time at all lets audit events and metrics be stored. */
  async pass(milliseconds: number): Promise<Record<string, Bill>> {
    return (await fetch(`${this.#server.url}/meter`, { method: "POST", body: String(milliseconds) })).json();
  }

  /** Until Events have expired and the log is compacted. */
  async passHours(): Promise<void> {
    for (let hour = 0; hour < 3; hour++) await this.pass(1.1 * HOUR_MS);
  }

  /** What `act` adds to a tenant's bill, with the jobs that follow it at once. */
  async billOf({ id }: Pick<CountedTenant, "id">, act: () => Promise<unknown>): Promise<Bill> {
    const before = (await this.pass(0))[id] ?? NOTHING;
    await act();
    const after = (await this.pass(0))[id] ?? NOTHING;
    return {
      calls: after.calls.slice(before.calls.length),
      wakeUps: after.wakeUps - before.wakeUps,
      rowsWritten: after.rowsWritten - before.rowsWritten,
      rowsRead: after.rowsRead - before.rowsRead,
    };
  }

  stop(): Promise<void> {
    return this.#server.stop();
  }
}
