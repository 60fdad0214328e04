import { invalid } from "../../../machinery/field-errors.ts";
import { parseLegacyIp } from "../../../machinery/ip.ts";
import type { Allocation } from "../../../machinery/resource.ts";
import { internalError } from "../../../machinery/status.ts";
import type { Service, ServicePort, ServiceSpec } from "../../generated/core.v1.ts";
import { withFamilies } from "./families.ts";
import {
  allocatesNodePorts,
  HEADLESS,
  hasClusterIp,
  hasHealthCheck,
  nodePortsOf,
  refuse,
  takesNodePorts,
} from "./traits.ts";

export const SERVICE_CIDR = "10.96.0.0/16";
export const API_SERVER_IP = "10.96.0.1";
const NETWORK = "10.96.";

/** Numbers below `firstRandom` are given out last, which leaves them for those who ask by number. */
type Range = { name: string; text: string; first: number; firstRandom: number; last: number };
const HOSTS: Range = { name: "IP", text: SERVICE_CIDR, first: 1, firstRandom: 257, last: 0xfffe };
const NODE_PORTS: Range = { name: "port", text: "30000-32767", first: 30000, firstRandom: 30086, last: 32767 };

function claimOf({ name }: Range, value: number): string {
  return `${name}/${value}`;
}

/** The address's number within the service network; 0 for one outside it. */
function hostOf(address: string): number {
  const ip = parseLegacyIp(address);
  const [, , high = 0, low = 0] = ip?.toByteArray() ?? [];
  return ip?.toString().startsWith(NETWORK) ? high * 256 + low : 0;
}

/** What is left of a range, as one write draws from it. */
class Pool {
  readonly #drawn = new Set<number>();
  readonly #range: Range;
  readonly #taken: ReadonlySet<string>;
  readonly #random: () => number;

  constructor(range: Range, taken: ReadonlySet<string>, random: () => number) {
    this.#range = range;
    this.#taken = taken;
    this.#random = random;
  }

  /** Gives the reason if the value cannot be had. */
  reserve(value: number): string | undefined {
    const { name, text, first, last } = this.#range;
    if (value < first || value > last)
      return `provided ${name} is not in the valid range. The range of valid ${name}s is ${text}`;
    if (this.#drawn.has(value) || this.#taken.has(claimOf(this.#range, value)))
      return `provided ${name} is already allocated`;
    this.#drawn.add(value);
    return undefined;
  }

  draw(): number {
    const { name, first, firstRandom, last } = this.#range;
    for (const [from, size] of [
      [firstRandom, last - firstRandom + 1],
      [first, firstRandom - first],
    ] as const) {
      const start = Math.floor(this.#random() * size);
      for (let step = 0; step < size; step++) {
        const value = from + ((start + step) % size);
        if (!this.reserve(value)) return value;
      }
    }
    throw internalError(`failed to allocate a service ${name}: range is full`);
  }
}

function allocateClusterIp(service: Service, pool: Pool): ServiceSpec {
  const { clusterIP, clusterIPs } = service.spec;
  if (!clusterIP) {
    const host = pool.draw();
    const address = `${NETWORK}${host >> 8}.${host & 0xff}`;
    return { clusterIP: address, clusterIPs: [address] };
  }
  const fault = clusterIP !== HEADLESS && pool.reserve(hostOf(clusterIP));
  if (fault) refuse(service, [invalid("spec.clusterIPs", clusterIPs, `failed to allocate IP ${clusterIP}: ${fault}`)]);
  return {};
}

/** On a new Service, entries for one port under several protocols share a node port, and no others may. */
function allocateNodePorts(service: Service, isNew: boolean, pool: Pool): ServicePort[] {
  const { ports = [] } = service.spec;
  const byPort = new Map<number, number>();
  const holders = new Map<number, number>();
  for (const [i, { port, nodePort }] of ports.entries()) {
    if (!nodePort || (isNew ? holders.get(nodePort) === port : holders.has(nodePort))) continue;
    const fault = pool.reserve(nodePort);
    if (fault) refuse(service, [invalid(`spec.ports[${i}].nodePort`, nodePort, fault)]);
    holders.set(nodePort, port);
    if (!byPort.has(port)) byPort.set(port, nodePort);
  }
  if (!allocatesNodePorts(service.spec)) return ports;
  return ports.map((entry) => {
    if (entry.nodePort) return entry;
    const nodePort = (isNew && byPort.get(entry.port)) || pool.draw();
    byPort.set(entry.port, nodePort);
    return { ...entry, nodePort };
  });
}

function allocate(
  next: Service,
  previous: Service | undefined,
  taken: ReadonlySet<string>,
  random: () => number,
): Service {
  const old = previous?.spec;
  const service = withFamilies(next, old);
  const spec = { ...service.spec };
  // An address that is held already cannot change, which validation says.
  if (hasClusterIp(spec) && !(old && hasClusterIp(old)))
    Object.assign(spec, allocateClusterIp(service, new Pool(HOSTS, taken, random)));

  const pool = new Pool(NODE_PORTS, taken, random);
  const keepsCheck = old && hasHealthCheck(old);
  if (keepsCheck && hasHealthCheck(spec)) pool.reserve(old.healthCheckNodePort ?? 0);
  if (takesNodePorts(spec)) spec.ports = allocateNodePorts(service, !old, pool);
  if (hasHealthCheck(spec) && !keepsCheck) {
    const fault = spec.healthCheckNodePort && pool.reserve(spec.healthCheckNodePort);
    if (fault)
      throw internalError(`failed to allocate requested HealthCheck NodePort ${spec.healthCheckNodePort}: ${fault}`);
    spec.healthCheckNodePort ||= pool.draw();
  }
  return { ...service, spec };
}

function claims({ spec }: Service): string[] {
  const host = hostOf(spec.clusterIP ?? "");
  const ports = takesNodePorts(spec) ? new Set([...nodePortsOf(spec), spec.healthCheckNodePort ?? 0]) : [];
  return [
    ...(host ? [claimOf(HOSTS, host)] : []),
    ...[...ports].filter(Boolean).map((port) => claimOf(NODE_PORTS, port)),
  ];
}

export const allocation: Allocation<Service> = { claims, allocate };
