// The server with faults injected around it. Two workers and the stores are three servers, so that each has caches of
// its own, as they do on Cloudflare.
import type { Env } from "../../worker/platform/env.ts";
import { createServer } from "../../worker/server.ts";
import type { Activity, Fault } from "./faulty-server.ts";

export { Control } from "../../worker/server.ts";

const [{ worker: first }, { worker: second }, { Store: RealStore }] = [createServer(), createServer(), createServer()];

const HEARTBEAT_SPEED_UP = 15;
const POLL_MS = 5;
/** Calls that follow a request by some seconds, and so are no sign of polling. */
const DEFERRED = ["announce", "report", "committedEvents"];

const faults = new Map<string, Fault & { struck: number; strays: [method: string, args: unknown[]][] }>();
const activity = new Map<string, Activity>();
const environments = new WeakMap<Env, Env>();

const realInterval = setInterval;
Object.assign(globalThis, {
  setInterval: (tick: () => void, ms: number) => realInterval(tick, ms / HEARTBEAT_SPEED_UP),
});

function activityOf(store: string): Activity {
  const known = activity.get(store) ?? { starts: 0, calls: 0, last: "" };
  activity.set(store, known);
  return known;
}

/** A fault that is meant for one call strikes all that travel with it. */
function methodsIn(method: string, [calls]: unknown[]): string[] {
  return method === "together" ? [method, ...calls.map((call) => call.method)] : [method];
}

async function intercept(
  store: string,
  method: string,
  args: unknown[],
  call: () => unknown,
  only?: Fault["effect"],
): Promise<unknown> {
  const [id = "", fault] =
    [...faults].find(
      ([, one]) =>
        one.store === store &&
        (only ?? one.effect) === one.effect &&
        (!one.method || methodsIn(method, args).includes(one.method)) &&
        one.struck < (one.times ?? 1) &&
        (!one.mentions || JSON.stringify(args).includes(one.mentions)),
    ) ?? [];
  if (!fault) return call();
  fault.struck++;
  if (fault.effect === "unknown method")
    throw new TypeError(`The RPC receiver does not implement the method "${method}".`);
  if (fault.effect === "hold") {
    while (faults.has(id)) await scheduler.wait(POLL_MS);
    return call();
  }
  if (fault.effect === "stray") fault.strays.push([method, args]);
  else if (fault.effect !== "lose call") await call();
  if (fault.effect === "overload")
    throw Object.assign(new Error("Durable Object is overloaded."), { overloaded: true });
  throw Object.assign(new Error("Network connection lost."), { retryable: true });
}

function withFaults(env: Env): Env {
  const getByName = (store: string): unknown => {
    const stub = env.STORE.getByName(store);
    const methodOf =
      (_target: unknown, method: string) =>
      (...args: unknown[]) => {
        if (!DEFERRED.includes(method))
          Object.assign(activityOf(store), { calls: activityOf(store).calls + 1, last: method });
        return intercept(store, method, args, () => stub[method](...args));
      };
    return new Proxy({}, { get: methodOf });
  };
  const faulty = environments.get(env) ?? { ...env, STORE: { getByName } };
  environments.set(env, faulty);
  return faulty;
}

export class Store extends RealStore {
  constructor(state: DurableObjectState, env: Env) {
    super(state, withFaults(env));
    activityOf(state.id.name ?? "").starts++;
  }

  override alarm(info?: AlarmInvocationInfo): Promise<unknown> {
    return intercept(this.ctx.id.name, "alarm", [], () => super.alarm(info));
  }

  /** A job calls its own store in process. Nothing can be lost on that way, but it can be held up. */
  override commit(...args: unknown[]): Promise<unknown> {
    return intercept(this.ctx.id.name, "commit", args, () => super.commit(...args), "hold");
  }

  crash(): void {
    this.ctx.abort("evicted");
  }

  query(sql: string): unknown[] {
    return this.ctx.storage.sql.exec(sql).toArray();
  }

  setAlarm(time: number | null): Promise<void> {
    return time === null ? this.ctx.storage.deleteAlarm() : this.ctx.storage.setAlarm(time);
  }

  alarmTime(): Promise<number | null> {
    return this.ctx.storage.getAlarm();
  }
}

const COMMANDS = {
  inject: (_env: Env, id: string, fault: Fault) => void faults.set(id, { ...fault, struck: 0, strays: [] }),
  struck: (_env: Env, id: string) => faults.get(id)?.struck,
  async lift(env: Env, id: string) {
    const { store, strays = [] } = faults.get(id) ?? {};
    faults.delete(id);
    await Promise.allSettled(strays.map(([method, args]) => env.STORE.getByName(store)[method](...args)));
  },
  activity: (_env: Env, store: string) => activityOf(store),
  call: (env: Env, store: string, method: string, ...args: unknown[]) => env.STORE.getByName(store)[method](...args),
};

export default {
  async fetch(request: Request, env: Env, context: ExecutionContext): Promise<Response> {
    if (!request.url.endsWith("/faults")) {
      const worker = request.headers.get("x-worker") === "second" ? second : first;
      return worker.fetch(request, withFaults(env), context);
    }
    const [command, ...args] = await request.json();
    try {
      return Response.json({ result: await COMMANDS[command](env, ...args) });
    } catch (error) {
      return Response.json({ error: String(error) });
    }
  },
};
