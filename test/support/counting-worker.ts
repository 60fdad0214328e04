// The server's own code, with a meter around what Cloudflare bills, and a clock that can be put forward.
import type { Env } from "../../worker/platform/env.ts";
import { createServer } from "../../worker/server.ts";
import type { Bill } from "./counting-server.ts";

export { Control } from "../../worker/server.ts";

/** How long reports of audit events and metrics wait. Here they wait until the clock is put forward. */
const REPORT_DELAYS_MS = [5000, 20_000];
const POLL_MS = 5;
/** Jobs that are due this soon are waited for. */
const SOON_MS = 1000;

const server = createServer();
const bills = new Map<string, Bill>();
const alarms = new Map<string, number>();
const environments = new WeakMap<Env, Env>();
let skew = 0;
let busy = 0;

const [realNow, realTimeout] = [Date.now, setTimeout];
Date.now = () => realNow() + skew;
Object.assign(globalThis, {
  setTimeout(act: () => void, ms: number) {
    const skewThen = skew;
    return REPORT_DELAYS_MS.includes(ms) ? setInterval(() => skew > skewThen && act(), POLL_MS) : realTimeout(act, ms);
  },
});

function billOf(store: string): Bill {
  const [tenant = ""] = store.split("/");
  const bill = bills.get(tenant) ?? { calls: [], wakeUps: 0, rowsWritten: 0, rowsRead: 0 };
  bills.set(tenant, bill);
  return bill;
}

async function whileBusy<T>(work: () => Promise<T>): Promise<T> {
  busy++;
  try {
    return await work();
  } finally {
    busy--;
  }
}

function metered(env: Env): Env {
  const getByName = (store: string): unknown => {
    const methodOf =
      (_target: unknown, method: string) =>
      (...args: unknown[]) => {
        billOf(store).calls.push(method);
        return whileBusy(() => env.STORE.getByName(store)[method](...args));
      };
    return new Proxy({}, { get: methodOf });
  };
  const known = environments.get(env) ?? { ...env, STORE: { getByName } };
  environments.set(env, known);
  return known;
}

function meter(store: string, storage: DurableObjectStorage): void {
  const { sql } = storage;
  const [exec, setAlarm] = [sql.exec.bind(sql), storage.setAlarm.bind(storage)];
  sql.exec = (query, ...bindings) => {
    // Of several statements, a cursor tells only of the last.
    const statements = query.split(";\n");
    if (statements.length > 1) return statements.map((statement) => sql.exec(statement)).at(-1);
    const cursor = exec(query, ...bindings);
    billOf(store).rowsWritten += cursor.rowsWritten;
    // Rows count as read when they are fetched.
    queueMicrotask(() => (billOf(store).rowsRead += cursor.rowsRead));
    return cursor;
  };
  storage.setAlarm = (time: number) => {
    billOf(store).rowsWritten++;
    alarms.set(store, time);
    return setAlarm(Math.max(1, time - skew));
  };
}

export class Store extends server.Store {
  constructor(state: DurableObjectState, env: Env) {
    meter(state.id.name, state.storage);
    super(state, metered(env));
    billOf(state.id.name).wakeUps++;
  }

  override alarm(): Promise<void> {
    billOf(this.ctx.id.name).wakeUps++;
    alarms.delete(this.ctx.id.name);
    return whileBusy(() => super.alarm());
  }

  /** The runtime's clock stays behind, so it is told, past the meter, that the alarm is due. */
  ring(): Promise<void> {
    return Object.getPrototypeOf(this.ctx.storage).setAlarm.call(this.ctx.storage, realNow());
  }
}

function dueAlarms(within: number): string[] {
  return [...alarms].filter(([, time]) => time <= Date.now() + within).map(([store]) => store);
}

/** Puts the clock forward, and returns once all that has come due is done. */
async function pass(env: Env, ms: number): Promise<void> {
  skew += ms;
  for (const store of ms ? dueAlarms(SOON_MS) : []) await env.STORE.getByName(store).ring();
  do await scheduler.wait(4 * POLL_MS);
  while (busy || dueAlarms(SOON_MS).length);
}

export default {
  async fetch(request: Request, env: Env, context: ExecutionContext): Promise<Response> {
    if (!request.url.endsWith("/meter")) return server.worker.fetch(request, metered(env), context);
    await pass(env, await request.json());
    return Response.json(Object.fromEntries(bills));
  },
};
