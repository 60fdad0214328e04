import type { Verdict } from "../../../apis/apiregistration/availability.ts";
import { services } from "../../../apis/core/services.ts";
import type { Backend } from "../../config/api-services.ts";
import type { Call } from "../../contracts/call.ts";
import { OutboundError } from "../../platform/outbound.ts";
import { getObject } from "../../storage/objects.ts";
import type { Aggregator } from "./aggregator.ts";
import { RESOURCE_LIST } from "./resource-list.ts";

const TIMEOUT_MS = 5000;

const PASSED: Verdict = { status: "True", reason: "Passed", message: "all checks passed" };

function failed(reason: string, message: string): Verdict {
  return { status: "False", reason, message };
}

async function whyUnmapped(call: Call, { service: { namespace, name, port } }: Backend): Promise<Verdict> {
  const service = await getObject(call, services, namespace, name);
  const named = `service/${name} in ${JSON.stringify(namespace)}`;
  if (!service) return failed("ServiceNotFound", `${named} is not present`);
  if (!service.spec.ports?.some((one) => one.port === port))
    return failed("ServicePortError", `${named} is not listening on port ${port}`);
  return failed("EndpointsNotFound", `${named} is no ExternalName, and the operator has given no address for it`);
}

/** Asks a backend for its discovery, with more patience than a client's request can have. */
export async function probe(aggregator: Aggregator, call: Call, backend: Backend): Promise<Verdict> {
  try {
    await aggregator.read(call, backend, {
      ...RESOURCE_LIST,
      limits: { ...RESOURCE_LIST.limits, timeoutMs: TIMEOUT_MS },
    });
    return PASSED;
  } catch (error) {
    if (!(error instanceof OutboundError)) throw error;
    return error.fault === "unmapped"
      ? whyUnmapped(call, backend)
      : failed("FailedDiscoveryCheck", `failing or missing response: ${error.message}`);
  }
}
