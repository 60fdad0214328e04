// A deployment with a bootstrap hook that fails until it is let through, and a webhook behind a service binding.
import { env, exports, WorkerEntrypoint } from "cloudflare:workers";
import { core } from "../../client/index.ts";
import { type BootstrapHook, createServer } from "../../worker/server.ts";

const leaveMark: BootstrapHook["run"] = ({ client }) =>
  client.resource(core.configMaps, "default").create({ metadata: { generateName: "mark-", labels: { mark: "" } } });

const server = createServer({
  bootstrap: [
    { name: "first", run: leaveMark },
    { name: "gated", run: ({ client }) => client.resource(core.configMaps, "default").get("gate") },
    { name: "last", run: leaveMark },
  ],
});

export class Hook extends WorkerEntrypoint {
  override async fetch(incoming: Request): Promise<Response> {
    const { apiVersion, kind, request } = await incoming.json();
    const status = { message: `asked at ${incoming.url}` };
    return Response.json({ apiVersion, kind, response: { uid: request.uid, allowed: false, status } });
  }
}

let withHook: object | undefined;

export default {
  fetch(request: Request, _env: object, context: ExecutionContext) {
    withHook ??= { ...env, HOOK: exports.Hook };
    return server.worker.fetch(request, withHook, context);
  },
};
export const Store = server.Store;
export { Control } from "../../worker/server.ts";
