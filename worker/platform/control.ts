import { WorkerEntrypoint } from "cloudflare:workers";
import { endWatches } from "./drain.ts";

/** What the launcher asks of the worker. Only its private socket leads here, so there is no authentication. */
export class Control extends WorkerEntrypoint {
  override async fetch(request: Request): Promise<Response> {
    if (request.method !== "POST" || new URL(request.url).pathname !== "/drain")
      return new Response(null, { status: 404 });
    await endWatches();
    return new Response(null, { status: 204 });
  }
}
