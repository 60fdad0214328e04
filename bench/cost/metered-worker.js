// Wraps the built bundle, and counts what Cloudflare bills for. workerd runs all stores in the worker's own isolate.
import worker, { Store as BuiltStore } from "../../dist/worker.js";

export { Control } from "../../dist/worker.js";

// From the first reading of the meter on, the server's clock runs faster by the factor that it names.
const [realNow, realTimeout, realInterval] = [Date.now, setTimeout, setInterval];
let began;
let speed = 1;
/** A request's deadline and the shortest pauses stay as they are. */
const shortened = (ms) => (ms >= 1000 && ms <= 30_000 ? ms / speed : ms);
const fastAt = (time) => (began ? began + (time - began) * speed : time);
const realAt = (time) => (began ? Math.ceil(began + (time - began) / speed) : time);
Date.now = () => fastAt(realNow());
Object.assign(globalThis, {
  setTimeout: (act, ms) => realTimeout(act, shortened(ms)),
  setInterval: (act, ms) => realInterval(act, shortened(ms)),
});

const totals = { objectRequests: 0, rowsRead: 0, rowsWritten: 0 };
/** A cursor knows how many rows it read only once it has been used up. */
const cursors = [];

function settle() {
  for (const { rowsRead, rowsWritten } of cursors.splice(0)) {
    totals.rowsRead += rowsRead;
    totals.rowsWritten += rowsWritten;
  }
}

let countedEnv;

/** The worker takes a new stub for each call. */
function counted(env) {
  const getByName = (name) => {
    totals.objectRequests++;
    return env.STORE.getByName(name);
  };
  countedEnv ??= { ...env, STORE: { getByName } };
  return countedEnv;
}

export class Store extends BuiltStore {
  constructor(state, env) {
    const { storage } = state;
    const [exec, setAlarm] = [storage.sql.exec.bind(storage.sql), storage.setAlarm.bind(storage)];
    storage.sql.exec = (...args) => cursors[cursors.push(exec(...args)) - 1];
    storage.setAlarm = (time) => {
      totals.rowsWritten++;
      return setAlarm(realAt(time));
    };
    super(state, counted(env));
  }
}

const methods = Object.getPrototypeOf(BuiltStore.prototype);
for (const name of Object.getOwnPropertyNames(methods).filter((method) => method !== "constructor")) {
  Store.prototype[name] = async function (...args) {
    if (name === "alarm" || name.startsWith("webSocket")) totals.objectRequests++;
    try {
      return await methods[name].apply(this, args);
    } finally {
      settle();
    }
  };
}

export default {
  fetch(request, env, context) {
    const [, factor] = request.url.split("/meter/");
    if (!factor) return worker.fetch(request, counted(env), context);
    began ??= realNow();
    speed = Number(factor);
    return Response.json(totals);
  },
};
