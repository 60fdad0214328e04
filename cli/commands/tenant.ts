import type { Simulation } from "../../machinery/simulation.ts";
import { parseFlags, UsageError } from "../command.ts";
import { printRows } from "../table.ts";
import {
  assertNoArguments,
  CONNECTION_FLAGS,
  CONNECTION_USAGE,
  formatOf,
  onlyArgument,
  runAction,
  secondsOf,
} from "../tenancy/arguments.ts";
import { DELIVERY_FLAGS, DELIVERY_USAGE, deliveryOf, printAs } from "../tenancy/kubeconfigs.ts";
import { administratorToken, clientOf, rootContext, TENANTS, tenantPath, tenantUrl } from "../tenancy/root.ts";

export const usage = `Manages tenants. It uses the kubeconfig's context for root on the current context's server.

Usage: edgeplane tenant create NAME [FLAGS]    Prints the kubeconfig of the new tenant's administrator
       edgeplane tenant list [FLAGS]
       edgeplane tenant delete NAME... [FLAGS]  Erases all their data

create:
  --ttl DURATION         Delete the tenant after this long, such as 2h or 7d
  --limit NAME=NUMBER    objects, bytes, watches or requestsPerSecond; may be repeated
  --nodes NUMBER         Give it simulated nodes, on which pods become ready and nothing runs
  --no-controllers       With --nodes: leave scheduling and workloads to Kubernetes' own programs
  --hostname NAME        Also serve the tenant at this host, without a path
  --own-store GROUP      Give a custom API group a store of its own; may be repeated
  --location-hint HINT   Near where Cloudflare keeps the tenant, such as weur
  --jurisdiction NAME    Where Cloudflare must keep it, such as eu
${DELIVERY_USAGE}

list:
  -l, --selector LABELS  Only the tenants with these labels
  -o, --output FORMAT    table (default), wide, name, json or yaml

delete:
  --ignore-not-found     Succeed if a tenant is gone already
  -o, --output FORMAT    text (default) or json

all:
${CONNECTION_USAGE}`;

const CREATE_FLAGS = {
  ...CONNECTION_FLAGS,
  ...DELIVERY_FLAGS,
  ttl: { type: "string" },
  limit: { type: "string", multiple: true },
  nodes: { type: "string" },
  "no-controllers": { type: "boolean" },
  hostname: { type: "string" },
  "own-store": { type: "string", multiple: true },
  "location-hint": { type: "string" },
  jurisdiction: { type: "string" },
} as const;

type Table = { columnDefinitions: { name: string; priority: number }[]; rows: { cells: unknown[] }[] };

function limitOf(flag: string): [string, number] {
  const [, name, value] = /^(\w+)=(\d{1,15})$/.exec(flag) ?? [];
  if (!name) throw new UsageError(`--limit must be NAME=NUMBER, not ${JSON.stringify(flag)}`);
  return [name, Number(value)];
}

function simulationOf(nodes: string | undefined, controllers: boolean): Simulation | undefined {
  if (nodes === undefined && controllers) return undefined;
  if (nodes === undefined) throw new UsageError("--no-controllers needs --nodes");
  if (!/^\d{1,15}$/.test(nodes)) throw new UsageError(`--nodes must be a number, not ${JSON.stringify(nodes)}`);
  return { nodes: Number(nodes), controllers };
}

async function create(args: string[]): Promise<void> {
  const { values: flags, positionals } = parseFlags(args, CREATE_FLAGS);
  const name = onlyArgument("the tenant's name", positionals);
  const { seconds, deliver } = deliveryOf(flags);
  const spec = {
    expiresAt: flags.ttl && new Date(Date.now() + secondsOf("ttl", flags.ttl) * 1000).toISOString(),
    limits: flags.limit && Object.fromEntries(flags.limit.map(limitOf)),
    simulation: simulationOf(flags.nodes, !flags["no-controllers"]),
    hostname: flags.hostname,
    ownStores: flags["own-store"],
    locationHint: flags["location-hint"],
    jurisdiction: flags.jurisdiction,
  };
  const root = rootContext(flags);
  const body = { apiVersion: "tenancy.edgeplane.dev/v1", kind: "Tenant", metadata: { name }, spec };
  const query = { fieldManager: "edgeplane", fieldValidation: "Strict" };
  await clientOf(root).request(TENANTS, { method: "POST", query, body });
  try {
    const cluster = { ...root.cluster, server: tenantUrl(root.cluster.server, name) };
    deliver({ name, cluster, token: await administratorToken(root, name, seconds) });
  } catch (error) {
    console.error(`The tenant was created. To get its kubeconfig, run "edgeplane kubeconfig ${name}".`);
    throw error;
  }
}

function printTable({ columnDefinitions, rows }: Table, isWide: boolean): void {
  const lines = [
    columnDefinitions.map(({ name }) => name.toUpperCase()),
    ...rows.map(({ cells }) => cells.map(String)),
  ];
  printRows(lines.map((cells) => cells.filter((_, at) => isWide || !columnDefinitions[at]?.priority)));
}

async function list(args: string[]): Promise<void> {
  const { values: flags, positionals } = parseFlags(args, {
    ...CONNECTION_FLAGS,
    selector: { type: "string", short: "l" },
  });
  assertNoArguments(positionals);
  const format = formatOf(flags.output, ["table", "wide", "name", "json", "yaml"]);
  const client = clientOf(rootContext(flags));
  const query = { labelSelector: flags.selector };
  if (format === "json" || format === "yaml") return printAs(format, await client.request(TENANTS, { query }));
  const table = await client.request<Table>(TENANTS, {
    query: { ...query, includeObject: "None" },
    accept: "application/json;as=Table;v=v1;g=meta.k8s.io",
  });
  if (table.rows.length === 0) console.error("No tenants found.");
  else if (format === "name") for (const { cells } of table.rows) console.log(cells[0]);
  else printTable(table, format === "wide");
}

async function remove(args: string[]): Promise<void> {
  const { values: flags, positionals: names } = parseFlags(args, {
    ...CONNECTION_FLAGS,
    "ignore-not-found": { type: "boolean" },
  });
  if (names.length === 0 || names.includes("")) throw new UsageError("the tenant's name is missing");
  const format = formatOf(flags.output, ["text", "json"]);
  const client = clientOf(rootContext(flags));
  for (const name of names) {
    try {
      const answer = await client.request<{ kind: string }>(tenantPath(name), { method: "DELETE" });
      if (format === "json") printAs(format, answer);
      else console.log(`tenant "${name}" ${answer.kind === "Status" ? "deleted" : "waits for its finalizers"}`);
    } catch (error) {
      if (!flags["ignore-not-found"] || (error as { code?: unknown }).code !== 404) throw error;
    }
  }
}

export function run(args: string[]): Promise<void> {
  return runAction({ create, list, delete: remove }, args);
}
