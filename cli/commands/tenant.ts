import { AWAITS_RESTORE, type Tenant } from "../../apis/tenancy/schema.ts";
import { acceptAs } from "../../client/collection.ts";
import type { Context } from "../../client/node/index.ts";
import { download } from "../../client/snapshot.ts";
import {
  assertNoArguments,
  COMMON_FLAGS,
  CONTEXT_USAGE,
  formatOf,
  onlyArgument,
  runAction,
  secondsOf,
} from "../arguments.ts";
import { parseFlags, UsageError } from "../command.ts";
import { type Crd, installCrds, readCrds } from "../crds.ts";
import { printAs } from "../print-as.ts";
import { referenceOf } from "../sharing/kinds.ts";
import { Progress, reportSkipped } from "../snapshots/progress.ts";
import { upload } from "../snapshots/transfer.ts";
import { printRows } from "../table.ts";
import { DELIVERY_FLAGS, DELIVERY_USAGE, deliveryOf } from "../tenancy/kubeconfigs.ts";
import { administratorAccess, clientOf, rootContext, TENANTS, tenantPath } from "../tenancy/root.ts";
import { SETUP_FLAGS, SETUP_USAGE, simulationOf } from "../tenancy/setup-flags.ts";

export const usage = `Manages tenants. It uses the kubeconfig's context for root on the current context's server.

Usage: edgeplane tenant create NAME [FLAGS]    Prints the kubeconfig of the new tenant's administrator
       edgeplane tenant clone SOURCE NAME [FLAGS]
                                               The same, with a copy of every object of SOURCE
       edgeplane tenant list [FLAGS]
       edgeplane tenant delete NAME... [FLAGS]  Runs their objects' finalizers, and erases all their data

create and clone:
  --ttl DURATION         Delete the tenant after this long, such as 2h or 7d
  --limit NAME=NUMBER    objects, bytes, watches or requestsPerSecond; may be repeated
${SETUP_USAGE}
  --bind PROVIDER/EXPORT Bind the tenant to an APIExport for good; may be repeated
  --accept-claims        Accept all permission claims of those exports
  --hostname NAME        Also serve the tenant at this host, without a path
  --own-store GROUP      Give a custom API group a store of its own; may be repeated
  --location-hint HINT   Near where Cloudflare keeps the tenant, such as weur
  --jurisdiction NAME    Where Cloudflare must keep it, such as eu
${DELIVERY_USAGE}

list:
  -l, --selector LABELS  Only the tenants with these labels
  -o, --output FORMAT    table (default), wide, name, json or yaml

delete:
  --force                Erase at once: what controllers made outside for the objects stays
  --ignore-not-found     Succeed if a tenant is gone already
  -o, --output FORMAT    text (default) or json

all:
${CONTEXT_USAGE}`;

const CREATE_FLAGS = {
  ...COMMON_FLAGS,
  ...DELIVERY_FLAGS,
  ...SETUP_FLAGS,
  ttl: { type: "string" },
  limit: { type: "string", multiple: true },
  bind: { type: "string", multiple: true },
  "accept-claims": { type: "boolean" },
  hostname: { type: "string" },
  "own-store": { type: "string", multiple: true },
  "location-hint": { type: "string" },
  jurisdiction: { type: "string" },
} as const;

const FILL_SECONDS = 600;

type Table = { columnDefinitions: { name: string; priority: number }[]; rows: { cells: unknown[] }[] };

function limitOf(flag: string): [string, number] {
  const [, name, value] = /^(\w+)=(\d{1,15})$/.exec(flag) ?? [];
  if (!name) throw new UsageError(`--limit must be NAME=NUMBER, not ${JSON.stringify(flag)}`);
  return [name, Number(value)];
}

type CreateFlags = ReturnType<typeof parseFlags<typeof CREATE_FLAGS>>["values"];

function specOf(flags: CreateFlags): Record<string, unknown> {
  return {
    expiresAt: flags.ttl && new Date(Date.now() + secondsOf("ttl", flags.ttl) * 1000).toISOString(),
    limits: flags.limit && Object.fromEntries(flags.limit.map(limitOf)),
    simulation: simulationOf(flags),
    bindings: flags.bind?.map((text) => ({ ...referenceOf(text), acceptClaims: flags["accept-claims"] })),
    hostname: flags.hostname,
    ownStores: flags["own-store"],
    locationHint: flags["location-hint"],
    jurisdiction: flags.jurisdiction,
  };
}

async function createTenant(root: Context, name: string, spec: object, annotations?: object): Promise<void> {
  const body = { apiVersion: "tenancy.edgeplane.dev/v1", kind: "Tenant", metadata: { name, annotations }, spec };
  const query = { fieldManager: "edgeplane", fieldValidation: "Strict" };
  await clientOf(root).request(TENANTS, { method: "POST", query, body });
}

/** It serves nobody until it is filled. One that an interrupted clone has left makes way. */
async function createPending(root: Context, name: string, spec: object): Promise<void> {
  const client = clientOf(root);
  const left = await client.request<Tenant>(tenantPath(name)).catch(() => undefined);
  if (left?.status?.phase === "Pending") {
    const { uid, resourceVersion } = left.metadata;
    await client.request(tenantPath(name), { method: "DELETE", body: { preconditions: { uid, resourceVersion } } });
  }
  await createTenant(root, name, spec, { [AWAITS_RESTORE]: "true" });
}

async function handOver(
  root: Context,
  name: string,
  { seconds, deliver }: ReturnType<typeof deliveryOf>,
): Promise<void> {
  try {
    deliver(await administratorAccess(root, name, seconds));
  } catch (error) {
    console.error(`The tenant was created. To get its kubeconfig, run "edgeplane kubeconfig ${name}".`);
    throw error;
  }
}

/** A tenant that could not be given its contents is deleted again, so that the command can be repeated. */
async function fill(root: Context, name: string, crds: Crd[], copy?: () => Promise<void>): Promise<void> {
  try {
    await copy?.();
    if (crds.length === 0) return;
    const { cluster, token } = await administratorAccess(root, name, FILL_SECONDS);
    await installCrds(clientOf({ name, cluster, user: { token } }), crds);
  } catch (error) {
    await clientOf(root)
      .request(tenantPath(name), { method: "DELETE" })
      .catch(() => console.error(`The tenant "${name}" was created and is incomplete.`));
    throw error;
  }
}

async function create(args: string[]): Promise<void> {
  const { values: flags, positionals } = parseFlags(args, CREATE_FLAGS);
  const name = onlyArgument("the tenant's name", positionals);
  const [delivery, spec, root] = [deliveryOf(flags), specOf(flags), rootContext(flags)];
  const crds = readCrds(flags.crds ?? []);
  await createTenant(root, name, spec);
  await fill(root, name, crds);
  await handOver(root, name, delivery);
}

/** Of the source's settings it takes those that its objects depend on, and none that lets anyone in. */
async function clone(args: string[]): Promise<void> {
  const { values: flags, positionals } = parseFlags(args, CREATE_FLAGS);
  const [source, ...rest] = positionals;
  if (!source) throw new UsageError("the source tenant's name is missing");
  const name = onlyArgument("the new tenant's name", rest);
  const [delivery, spec, root] = [deliveryOf(flags), specOf(flags), rootContext(flags)];
  const crds = readCrds(flags.crds ?? []);
  const client = clientOf(root);
  const original = await client.request<{ spec: Record<string, unknown> }>(tenantPath(source));
  const inherited = ["ownStores", "simulation", "jurisdiction"].map((key) => [key, spec[key] ?? original.spec[key]]);
  const snapshot = await download(client, source);
  await createPending(root, name, { ...spec, ...Object.fromEntries(inherited) });
  await fill(root, name, crds, async () =>
    reportSkipped(await upload(client, name, new Progress(name).through(snapshot), { skipUnknown: true })),
  );
  await handOver(root, name, delivery);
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
    ...COMMON_FLAGS,
    selector: { type: "string", short: "l" },
  });
  assertNoArguments(positionals);
  const format = formatOf(flags.output, ["table", "wide", "name", "json", "yaml"]);
  const client = clientOf(rootContext(flags));
  const query = { labelSelector: flags.selector };
  if (format === "json" || format === "yaml") return printAs(format, await client.request(TENANTS, { query }));
  const table = await client.request<Table>(TENANTS, {
    query: { ...query, includeObject: "None" },
    accept: acceptAs("Table"),
  });
  if (table.rows.length === 0) console.error("No tenants found.");
  else if (format === "name") for (const { cells } of table.rows) console.log(cells[0]);
  else printTable(table, format === "wide");
}

async function remove(args: string[]): Promise<void> {
  const { values: flags, positionals: names } = parseFlags(args, {
    ...COMMON_FLAGS,
    force: { type: "boolean" },
    "ignore-not-found": { type: "boolean" },
  });
  if (names.length === 0 || names.includes("")) throw new UsageError("the tenant's name is missing");
  const format = formatOf(flags.output, ["text", "json"]);
  const client = clientOf(rootContext(flags));
  for (const name of names) {
    try {
      const answer = await client.request<{ kind: string; status?: { message?: string } }>(tenantPath(name), {
        method: "DELETE",
        query: { gracePeriodSeconds: flags.force ? 0 : undefined },
      });
      if (format === "json") printAs(format, answer);
      else if (answer.kind === "Status") console.log(`tenant "${name}" deleted`);
      else
        console.log(
          `tenant "${name}" is Terminating: ${JSON.stringify(answer.status?.message ?? "waiting for finalizers")}`,
        );
    } catch (error) {
      if (!flags["ignore-not-found"] || (error as { code?: unknown }).code !== 404) throw error;
    }
  }
}

export function run(args: string[]): Promise<void> {
  return runAction({ create, clone, list, delete: remove }, args);
}
