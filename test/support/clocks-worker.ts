// edgeplane and the example extension server, each with a service binding to the other.
import { exports, WorkerEntrypoint } from "cloudflare:workers";
import clocks from "../../examples/extension-server/worker.ts";
import worker, { Store as PlainStore } from "../../worker/index.ts";

export class Clocks extends WorkerEntrypoint {
  override async fetch(request: Request): Promise<Response> {
    return clocks.fetch(request, { EDGEPLANE: exports.default, TENANT: "default" });
  }
}

let bindings: object | undefined;

function withClocks(env: object) {
  bindings ??= { ...env, CLOCKS: exports.Clocks };
  return bindings;
}

export class Store extends PlainStore {
  constructor(state: DurableObjectState, env: object) {
    super(state, withClocks(env));
  }
}

export default {
  fetch: (request: Request, env: object, context: ExecutionContext) => worker.fetch(request, withClocks(env), context),
};
export { Control } from "../../worker/index.ts";
