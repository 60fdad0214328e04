import type { Client } from "../../client/index.ts";
import type { KubeconfigOptions } from "../../client/node/index.ts";
import type { TrustStatus } from "../../machinery/trust.ts";
import { assertNoArguments, COMMON_FLAGS, CONTEXT_USAGE, formatOf, runAction } from "../arguments.ts";
import { parseFlags } from "../command.ts";
import { printAs } from "../print-as.ts";
import { clientOf, rootContext } from "../tenancy/root.ts";
import { SecretFolder } from "../tenancy/secret-folder.ts";
import { awaitRollout, describeRollout, faultsOf, readTrust } from "../tenancy/trust.ts";

export const usage = `Replaces the server's secret while it goes on serving.

Usage: edgeplane secret rotate [FLAGS]   Signs and encrypts with a new secret, and re-encrypts all Secrets
       edgeplane secret retire [FLAGS]   Ends every token that a former secret signed
       edgeplane secret status [FLAGS]   Shows the ids of the secrets, and how far the last change is

On Cloudflare and on several machines, give the server the new secret first, as EDGEPLANE_NEXT_SECRET.
The server finishes a change even if this command is interrupted.

rotate:
  --no-overlap           Also retire the former secret, in the same instant. Use this after a leak

all:
  --data-dir DIR         Of a server on one machine: makes the new secret there, and renews DIR/kubeconfig
  -o, --output FORMAT    text (default) or json
${CONTEXT_USAGE}`;

const FLAGS = { ...COMMON_FLAGS, "data-dir": { type: "string" } } as const;
const SECRETS = "/server/secrets";

type Flags = KubeconfigOptions & { "data-dir"?: string; output?: string };

function folderOf({ "data-dir": dataDir }: Flags): SecretFolder | undefined {
  return dataDir === undefined ? undefined : new SecretFolder(dataDir);
}

async function rootOf(flags: Flags): Promise<Client> {
  return clientOf((await folderOf(flags)?.root()) ?? rootContext(flags));
}

function describe({ current, former, retired, rollout }: TrustStatus): void {
  const need = (id: string): string => (rollout?.needed.includes(id) ? ", and the server still needs it" : "");
  console.log(`${current}   current`);
  for (const id of former) console.log(`${id}   former: its tokens are good until "edgeplane secret retire"`);
  for (const id of retired) console.log(`${id}   retired${need(id)}`);
  if (rollout) console.log(describeRollout(rollout));
  for (const fault of rollout ? faultsOf(rollout) : []) console.error(`warning: ${fault}`);
}

function show({ output }: Flags, status: TrustStatus): void {
  if (output === "json") printAs(output, status);
  else describe(status);
}

/** Sees a change to its end, unless it has ended the very token that asked for it. */
async function finish(flags: Flags, changed: TrustStatus): Promise<void> {
  const folder = folderOf(flags);
  await folder?.follow(changed.current);
  const status = await awaitRollout(await rootOf(flags)).catch((error: unknown) => {
    if ((error as { code?: number }).code !== 401) throw error;
    console.error(
      'Your own token has ended too. Get another with "edgeplane kubeconfig --server URL" and the new secret.',
    );
    return changed;
  });
  if (status.rollout?.phase === "Complete") folder?.erase(status.retired);
  show(flags, status);
}

function checked<F extends Flags>({ values, positionals }: { values: F; positionals: string[] }): F {
  assertNoArguments(positionals);
  formatOf(values.output, ["text", "json"]);
  return values;
}

async function rotate(args: string[]): Promise<void> {
  const flags = checked(parseFlags(args, { ...FLAGS, "no-overlap": { type: "boolean" } }));
  const root = await rootOf(flags);
  const body = { id: await folderOf(flags)?.add(), overlap: !flags["no-overlap"] };
  await finish(flags, await root.request<TrustStatus>(SECRETS, { method: "POST", body }));
}

async function retire(args: string[]): Promise<void> {
  const flags = checked(parseFlags(args, FLAGS));
  await finish(flags, await (await rootOf(flags)).request<TrustStatus>(SECRETS, { method: "DELETE" }));
}

async function status(args: string[]): Promise<void> {
  const flags = checked(parseFlags(args, FLAGS));
  show(flags, await readTrust(await rootOf(flags)));
}

export function run(args: string[]): Promise<void> {
  return runAction({ rotate, retire, status }, args);
}
