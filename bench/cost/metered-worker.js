// Wraps the built bundle, and counts what Cloudflare bills for. workerd runs all stores in the worker's own isolate.
import worker, { Store as BuiltStore } from "../../dist/worker.js";

export { Control } from "../../dist/worker.js";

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
      return setAlarm(time);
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
  fetch: (request, env, context) =>
    request.url.endsWith("/meter") ? Response.json(totals) : worker.fetch(request, counted(env), context),
};
