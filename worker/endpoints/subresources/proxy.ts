import { nodes } from "../../../apis/core/nodes.ts";
import { services } from "../../../apis/core/services.ts";
import type { Service } from "../../../apis/generated/core.v1.ts";
import { badRequest, unavailable } from "../../../machinery/status.ts";
import type { Egress } from "../../egress/egress.ts";
import { OutboundError } from "../../platform/outbound.ts";
import { getExisting } from "../../storage/objects.ts";
import { pathToSend, relay } from "../aggregation/relay.ts";
import type { Handler } from "../request/call.ts";

type Address = { readonly scheme: string; readonly name: string; readonly port: string };

/** `name`, `name:port` or `scheme:name:port`. */
function parseAddress(address: string, noun: string): Address {
  const parts = address.split(":");
  const [scheme = "", name = "", port = ""] = parts.length > 2 ? parts : ["", ...parts];
  if (parts.length > 3 || !name || !["", "http", "https"].includes(scheme))
    throw badRequest(`invalid ${noun} request ${JSON.stringify(address)}`);
  return { scheme, name, port };
}

/** By name or number. An ExternalName Service need not list its ports. */
function portOf({ metadata, spec }: Service, wanted: string): number {
  const listed = spec.ports?.find(({ name = "", port }) => name === wanted || String(port) === wanted);
  if (listed) return listed.port;
  const number = /^\d*$/.test(wanted) ? Number(wanted || 443) : 0;
  if (spec.type === "ExternalName" && number >= 1 && number <= 65535) return number;
  throw unavailable(`no service port ${JSON.stringify(wanted)} found for service ${JSON.stringify(metadata.name)}`);
}

export const proxyToService =
  (egress: Egress): Handler =>
  async (call, target) => {
    const { namespace } = target;
    const { scheme, name, port } = parseAddress(target.name, "service");
    const found = await getExisting(call, services, namespace, name);
    if (scheme === "http") throw badRequest("a service is reached over https only");
    const service = { namespace, name, port: portOf(found, port), path: pathToSend(call, call.info.rest) };
    try {
      // As in Kubernetes: a Service has no CA to verify against, and is sent no credential.
      return await relay(call, (init) => egress.fetch(call, { service }, { ...init, insecureSkipTlsVerify: true }));
    } catch (error) {
      throw error instanceof OutboundError ? unavailable(`error trying to reach service: ${error.message}`) : error;
    }
  };

export const proxyToNode: Handler = async (call, target) => {
  const { name } = parseAddress(target.name, "node");
  await getExisting(call, nodes, "", name);
  throw badRequest(`nodes/proxy is not available: edgeplane has no kubelet, so nothing answers for node "${name}"`);
};
