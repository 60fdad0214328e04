import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { networkInterfaces } from "node:os";

/** Each is a bridge, with one cable to every machine. */
const SUBNETS = { clients: "10.1.0", peers: "10.2.0", bucket: "10.3.0" };

export type Subnet = keyof typeof SUBNETS;

/** Where the test itself is, as the machines see it. */
export const HUB = { bucket: `${SUBNETS.bucket}.254` };

/** A network namespace. */
export interface Host {
  readonly prefix: readonly string[];
  addressIn(subnet: Subnet): string;
  /** Packets vanish without an error, and the link stays up. */
  unplug(subnet: Subnet): void;
  plug(subnet: Subnet): void;
}

function ip(line: string, prefix: readonly string[] = []): void {
  const [program = "", ...args] = [...prefix, "ip", ...line.split(" ")];
  execFileSync(program, args);
}

async function addHost(number: number): Promise<Host> {
  const holder = spawn("unshare", ["--net", "sh", "-c", "echo; exec cat"], { stdio: ["pipe", "pipe", "inherit"] });
  await once(holder.stdout, "data");
  const prefix = ["nsenter", `--net=/proc/${holder.pid}/ns/net`];
  const host: Host = {
    prefix,
    addressIn: (subnet) => `${SUBNETS[subnet]}.${number}`,
    unplug: (subnet) => ip(`link set ${subnet}${number} nomaster`),
    plug: (subnet) => ip(`link set ${subnet}${number} master ${subnet} up`),
  };
  ip("link set lo up", prefix);
  for (const subnet of Object.keys(SUBNETS) as Subnet[]) {
    ip(`link add name ${subnet}${number} type veth peer name ${subnet} netns ${holder.pid}`);
    ip(`address add ${host.addressIn(subnet)}/24 dev ${subnet}`, prefix);
    ip(`link set dev ${subnet} up`, prefix);
    host.plug(subnet);
  }
  return host;
}

export async function buildNetwork(hosts: number): Promise<Host[]> {
  if (Object.keys(networkInterfaces()).length > 0) throw new Error("this is not a new network namespace: run main.ts");
  ip("link set lo up");
  for (const [at, [subnet, prefix]] of Object.entries(SUBNETS).entries()) {
    // Without an address of its own, a bridge changes it when a cable is pulled, which would cut the others off too.
    ip(`link add name ${subnet} address 02:00:00:00:00:0${at + 1} type bridge`);
    ip(`address add ${prefix}.254/24 dev ${subnet}`);
    ip(`link set dev ${subnet} up`);
  }
  return Promise.all(Array.from({ length: hosts }, (_, at) => addHost(at + 1)));
}
