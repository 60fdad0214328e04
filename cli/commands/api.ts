import { setTimeout as sleep } from "node:timers/promises";
import { acceptanceOf } from "../../apis/kcp/acceptance.ts";
import type { APIBinding, APIExport } from "../../apis/kcp/types.ts";
import { type Client, hasReason, StatusError, tenantOf } from "../../client/index.ts";
import { connect } from "../../client/node/index.ts";
import {
  assertNoArguments,
  COMMON_FLAGS,
  CONTEXT_FLAGS,
  CONTEXT_USAGE,
  formatOf,
  onlyArgument,
  runAction,
  secondsOf,
} from "../arguments.ts";
import { parseFlags, UsageError } from "../command.ts";
import { readCrds } from "../crds.ts";
import { printAs } from "../print-as.ts";
import { allowToBind, createSchemas, defaultName, writeExport } from "../sharing/export.ts";
import { apiBindings, apiExports, parseClaim, referenceOf, WRITING } from "../sharing/kinds.ts";
import {
  bindingDetails,
  consumerRow,
  exportDetails,
  faultOf,
  isCurrent,
  kindsOf,
  overview,
  referenceIn,
  unansweredClaims,
} from "../sharing/status.ts";
import { printable, printRows } from "../table.ts";

export const usage = `Offers an API of the current context's tenant to other tenants, or binds one of theirs.

Usage: edgeplane api export [NAME] -f FILE [FLAGS]  Makes or updates an export from CRDs
       edgeplane api bind PROVIDER/EXPORT [FLAGS]   Serves an export's kinds in this tenant
       edgeplane api list [FLAGS]                   This tenant's exports and bindings
       edgeplane api status [NAME] [FLAGS]          One of them, or each, in detail

export:
  NAME                   Default: the export that has these kinds, or else the first one's plural
  -f, --filename FILE    A file or folder with CRDs; may be repeated
  --claim RESOURCE       Ask consumers for a built-in resource, as in configmaps or
                         deployments.apps:get,list,watch; may be repeated
  --allow TENANT         Let this tenant bind it, or with '*' every tenant; may be repeated

bind:
  --name NAME            Default: the export's name
  --accept-claims        Accept all that the export claims now

list and status:
  -o, --output FORMAT    text (default), json or yaml
  --wait DURATION        For status: wait until it is ready, and every consumer up to date

all:
${CONTEXT_USAGE}`;

const POLL_MS = 250;
const MAX_CONSUMERS_BEHIND = 20;

function clientFor({ kubeconfig, context }: { kubeconfig?: string; context?: string }): Client {
  return connect({ kubeconfig, context });
}

async function exportApi(args: string[]): Promise<void> {
  const { values: flags, positionals } = parseFlags(args, {
    ...CONTEXT_FLAGS,
    filename: { type: "string", short: "f", multiple: true },
    claim: { type: "string", multiple: true },
    allow: { type: "string", multiple: true },
  });
  assertNoArguments(positionals.slice(1));
  if (!flags.filename) throw new UsageError("--filename is missing");
  const [crds, claims, client] = [readCrds(flags.filename), (flags.claim ?? []).map(parseClaim), clientFor(flags)];
  const resources = await createSchemas(client, crds);
  const name = positionals[0] ?? (await defaultName(client, resources));
  const outcome = await writeExport(client, name, resources, claims);
  await allowToBind(client, name, flags.allow ?? []);
  console.log(`export "${name}" ${outcome}`);
  const fault = faultOf(await client.resource(apiExports).get(name));
  if (fault) throw new Error(`it is not ready: ${fault.message}`);
}

async function bind(args: string[]): Promise<void> {
  const { values: flags, positionals } = parseFlags(args, {
    ...CONTEXT_FLAGS,
    name: { type: "string" },
    "accept-claims": { type: "boolean" },
  });
  const reference = referenceOf(onlyArgument("the export's name", positionals));
  const name = flags.name ?? reference.name;
  const bindings = clientFor(flags).resource(apiBindings);
  if (!(await bindings.getOrUndefined(name)))
    await bindings.create({ metadata: { name }, spec: { reference: { export: reference } } }, WRITING);
  let binding = await bindings.get(name);
  if (referenceIn(binding) !== `${reference.path}/${reference.name}`)
    throw new StatusError(
      409,
      "AlreadyExists",
      `the binding "${name}" is to ${referenceIn(binding)}: choose another --name`,
    );
  const fault = faultOf(binding);
  if (fault) throw new Error(`the binding "${name}" exists, and is not ready: ${fault.message}`);
  if (flags["accept-claims"]) {
    const permissionClaims = acceptanceOf(binding.status?.exportPermissionClaims);
    binding = await bindings.mergePatch(name, { spec: { permissionClaims } }, WRITING);
  }
  console.log(printable(`bound ${referenceIn(binding)}, which serves ${kindsOf(binding)}`));
  const unanswered = unansweredClaims(binding).join(" ");
  if (unanswered) console.error(printable(`Its provider asks for ${unanswered}. To agree, add --accept-claims.`));
}

async function readAll(client: Client, name?: string): Promise<{ exports: APIExport[]; bindings: APIBinding[] }> {
  const selection = { fieldSelector: name && `metadata.name=${name}` };
  const [exports, bindings] = await Promise.all([
    client.resource(apiExports).list(selection),
    client.resource(apiBindings).list(selection),
  ]);
  return { exports: exports.items, bindings: bindings.items };
}

async function list(args: string[]): Promise<void> {
  const { values: flags, positionals } = parseFlags(args, COMMON_FLAGS);
  assertNoArguments(positionals);
  const format = formatOf(flags.output, ["text", "json", "yaml"]);
  const { exports, bindings } = await readAll(clientFor(flags));
  if (format !== "text") printAs(format, { apiVersion: "v1", kind: "List", items: [...exports, ...bindings] });
  else if (exports.length + bindings.length) printRows(overview(exports, bindings));
  else console.error("No exports or bindings found.");
}

/** The consumers that cannot take a current schema, and why. Not everyone who may read an export may see them. */
async function consumersBehind(client: Client, { metadata, status }: APIExport): Promise<string[][]> {
  const provider = status?.virtualWorkspaces?.[0]?.url.split("/").at(-2);
  const rows: string[][] = [];
  try {
    for await (const binding of client.forExport(`${provider}/${metadata.name}`).resource(apiBindings).all())
      if (faultOf(binding) && rows.push(consumerRow(tenantOf(binding), binding)) === MAX_CONSUMERS_BEHIND) break;
  } catch (error) {
    if (!hasReason(error, "Forbidden")) throw error;
  }
  return rows;
}

async function status(args: string[]): Promise<void> {
  const { values: flags, positionals } = parseFlags(args, { ...COMMON_FLAGS, wait: { type: "string" } });
  const [name, ...extra] = positionals;
  assertNoArguments(extra);
  const format = formatOf(flags.output, ["text", "json", "yaml"]);
  const deadline = flags.wait === undefined ? 0 : Date.now() + secondsOf("wait", flags.wait) * 1000;
  const client = clientFor(flags);
  let found = await readAll(client, name);
  const items = (): (APIExport | APIBinding)[] => [...found.exports, ...found.bindings];
  if (!items().length)
    throw new StatusError(404, "NotFound", `this tenant has no export or binding${name ? ` "${name}"` : ""}`);
  while (!items().every(isCurrent) && Date.now() < deadline) {
    await sleep(POLL_MS);
    found = await readAll(client, name);
  }
  if (format === "text") {
    const blocks = found.bindings.map(bindingDetails);
    for (const one of found.exports.toReversed())
      blocks.unshift([...exportDetails(one), ...(isCurrent(one) ? [] : await consumersBehind(client, one))]);
    printRows(blocks.flatMap((rows, at) => (at ? [["", ""], ...rows] : rows)));
  } else printAs(format, items().length === 1 ? items()[0] : { apiVersion: "v1", kind: "List", items: items() });
  if (deadline && !items().every(isCurrent)) throw new Error(`not up to date after ${flags.wait}`);
}

export function run(args: string[]): Promise<void> {
  return runAction({ export: exportApi, bind, list, status }, args);
}
