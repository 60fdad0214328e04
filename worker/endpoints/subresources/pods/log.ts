import { containersOf } from "../../../../apis/core/pod/containers.ts";
import { pods } from "../../../../apis/core/pods.ts";
import { isSimulatedNode } from "../../../../machinery/simulation.ts";
import { badRequest } from "../../../../machinery/status.ts";
import { getExisting } from "../../../storage/objects.ts";
import type { Handler } from "../../request/call.ts";
import { isSet } from "../../request/info.ts";

/** The containers of a simulated pod have printed nothing. Any other pod is left to `otherwise`. */
export const podLog =
  (otherwise: Handler): Handler =>
  async (call, target) => {
    const { spec } = await getExisting(call, pods, target.namespace, target.name);
    if (!isSimulatedNode(spec.nodeName, call.cluster.tenant.spec.simulation)) return otherwise(call, target);

    const query = call.info.url.searchParams;
    const names = Array.from(containersOf(spec), ([{ name }]) => name);
    const container = query.get("container") || (spec.containers?.length === 1 ? spec.containers[0]?.name : undefined);
    if (!container)
      throw badRequest(
        `a container name must be specified for pod ${target.name}, choose one of: [${names.join(" ")}]`,
      );
    if (!names.includes(container)) throw badRequest(`container ${container} is not valid for pod ${target.name}`);
    if (isSet(query.get("previous")))
      throw badRequest(`previous terminated container "${container}" in pod "${target.name}" not found`);
    return new Response("", { headers: { "Content-Type": "text/plain" } });
  };
