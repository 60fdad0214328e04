// What only an instance of a self-hosted cluster answers. The launcher has the keys to the bucket, and is asked for both.
import { ROOT_TENANT } from "../../../machinery/root-token.ts";
import { StatusError, unavailable } from "../../../machinery/status.ts";
import type { ApiCall } from "../request/call.ts";
import type { HealthCheck } from "./health.ts";

const STORE_TIMEOUT_MS = 1000;

/** For the server as a whole. */
export function instanceChecks(launcher: Fetcher): HealthCheck[] {
  return [
    // While `root` moves, all instances would fail together, and a load balancer would stop serving every other tenant.
    {
      name: "store",
      run: (open) => Promise.race([open().then((root) => root.latest()), scheduler.wait(STORE_TIMEOUT_MS)]),
    },
    {
      name: "bucket",
      isReadinessOnly: true,
      async run() {
        const response = await launcher.fetch("http://launcher/bucket");
        const reason = await response.text();
        if (!response.ok) throw new Error(reason);
      },
    },
  ];
}

export async function serveClusterStatus({ cluster }: ApiCall, launcher: Fetcher | undefined): Promise<Response> {
  await cluster.confirm();
  if (!launcher || cluster.address.id !== ROOT_TENANT)
    throw new StatusError(
      404,
      "NotFound",
      "only the tenant root of a server that was started with --bucket has instances",
      {},
    );
  const response = await launcher.fetch("http://launcher/status");
  if (!response.ok) throw unavailable(await response.text());
  return new Response(response.body, { headers: { "content-type": "application/json" } });
}
