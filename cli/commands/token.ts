import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { connect, type KubeconfigOptions, loadContext } from "../../client/node/index.ts";
import { contextsAt } from "../../client/node/kubeconfig.ts";
import { parseSeconds } from "../../machinery/duration.ts";
import { ROOT_TENANT } from "../../machinery/root-token.ts";
import { hasReason } from "../../machinery/status.ts";
import { FOREIGN_TOKEN } from "../../machinery/trust.ts";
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
import { printAs } from "../print-as.ts";
import { kubeconfigOf } from "../tenancy/kubeconfigs.ts";
import { clientOf, rootContext, tenantUrl } from "../tenancy/root.ts";
import { awaitRollout } from "../tenancy/trust.ts";

export const usage = `Manages the tokens of the current context's tenant.

Usage: edgeplane token create USER [FLAGS]        Prints a token; RBAC decides what it may do
       edgeplane token revoke TOKEN|ID|- [FLAGS]  Also a ServiceAccount's; "-" reads standard input
       edgeplane token revoke --since TIME        Ends every token issued since then, in all tenants
       edgeplane token rotate [FLAGS]             Signs with a new key from now on
       edgeplane token retire [FLAGS]             Ends the tokens of all former keys now
       edgeplane token keys [FLAGS]               Shows the keys that are trusted

create:
  --group NAME           May be repeated
  --duration DURATION    How long the token lasts (default 24h)

revoke:
  --since TIME           In RFC 3339 form, or a duration such as 2h. It needs the context for root,
                         and spares that context's own token

rotate:
  --overlap DURATION     How long the last key's tokens, yours too, stay good (default 30d)

all:
  -o, --output FORMAT    text (default) or json; for create also kubeconfig
${CONTEXT_USAGE}`;

const KEYS = "/identity/keys";
const REVOCATIONS = "/identity/revocations";

type Revoked = { id: string; tenant: string };
type Keys = { current: string; former: { id: string; trustedUntil: string }[] };

function send<T>({ kubeconfig, context }: KubeconfigOptions, method: string, path: string, body?: object): Promise<T> {
  return connect({ kubeconfig, context }).request<T>(path, { method, body });
}

async function create(args: string[]): Promise<void> {
  const own = { group: { type: "string", multiple: true }, duration: { type: "string" } } as const;
  const { values: flags, positionals } = parseFlags(args, { ...COMMON_FLAGS, ...own });
  const username = onlyArgument("the user's name", positionals);
  const format = formatOf(flags.output, ["text", "json", "kubeconfig"]);
  const expirationSeconds = flags.duration && secondsOf("duration", flags.duration);
  const issued = await send<{ token: string }>(flags, "POST", "/identity/tokens", {
    username,
    groups: flags.group,
    expirationSeconds,
  });
  if (format === "text") return console.log(issued.token);
  if (format === "json") return printAs(format, issued);
  const { name, cluster } = loadContext(flags);
  printAs("yaml", kubeconfigOf({ name: `${username}@${name}`, cluster, token: issued.token }));
}

/** A time, or how long ago it was. Without a zone, the same command would mean another time on another machine. */
function timeOf(since: string): string {
  const seconds = parseSeconds(since);
  const time = seconds === undefined ? (/(Z|[+-]\d\d:\d\d)$/.test(since) ? since : "") : Date.now() - seconds * 1000;
  const date = new Date(time);
  if (!Number.isNaN(date.getTime())) return date.toISOString();
  throw new UsageError(
    `--since must be a time such as 2027-01-31T09:00:00Z or a duration such as 2h, not ${JSON.stringify(since)}`,
  );
}

async function revokeSince(flags: KubeconfigOptions, since: string, format: "text" | "json"): Promise<void> {
  const root = clientOf(rootContext(flags));
  await root.request("/server/revocations", { method: "POST", body: { since } });
  // A token that is signed straight from the secret within the same second would count as an earlier one.
  const [{ rollout }] = await Promise.all([awaitRollout(root), sleep(1000)]);
  if (format === "json") printAs(format, { since, tenants: rollout?.tenants });
  else console.log(`every token issued since ${since}, except your own, is revoked in ${rollout?.tenants} tenants`);
}

/** Another tenant's token is revoked through `root`, if the kubeconfig reaches it. */
async function revokeOne(flags: KubeconfigOptions, body: object): Promise<Revoked> {
  try {
    return await send<Revoked>(flags, "POST", REVOCATIONS, body);
  } catch (error) {
    const [root] = contextsAt(tenantUrl(loadContext(flags).cluster.server, ROOT_TENANT), flags);
    if (!hasReason(error, FOREIGN_TOKEN) || !root) throw error;
    return send<Revoked>({ ...flags, context: root }, "POST", REVOCATIONS, body);
  }
}

async function revoke(args: string[]): Promise<void> {
  const { values: flags, positionals } = parseFlags(args, { ...COMMON_FLAGS, since: { type: "string" } });
  const format = formatOf(flags.output, ["text", "json"]);
  if (flags.since !== undefined) {
    assertNoArguments(positionals);
    return revokeSince(flags, timeOf(flags.since), format);
  }
  const given = onlyArgument("the token or its id", positionals);
  const subject = given === "-" ? (await text(process.stdin)).trim() : given;
  // Audit events and `kubectl auth whoami` show an id with this prefix.
  const revoked = await revokeOne(
    flags,
    subject.includes(".") ? { token: subject } : { id: subject.replace(/^JTI=/, "") },
  );
  if (format === "json") printAs(format, revoked);
  else console.log(`token ${revoked.id} revoked in the tenant "${revoked.tenant}"`);
}

async function onKeys(flags: KubeconfigOptions & { output?: string }, method: string, body?: object): Promise<void> {
  const format = formatOf(flags.output, ["text", "json"]);
  const keys = await send<Keys>(flags, method, KEYS, body);
  if (format === "json") return printAs(format, keys);
  console.log(`${keys.current}   current`);
  for (const { id, trustedUntil } of keys.former) console.log(`${id}   until ${trustedUntil}`);
}

function rotate(args: string[]): Promise<void> {
  const { values: flags, positionals } = parseFlags(args, { ...COMMON_FLAGS, overlap: { type: "string" } });
  assertNoArguments(positionals);
  return onKeys(flags, "POST", { overlapSeconds: flags.overlap && secondsOf("overlap", flags.overlap) });
}

function onKeysWithoutBody(method: string, args: string[]): Promise<void> {
  const { values: flags, positionals } = parseFlags(args, COMMON_FLAGS);
  assertNoArguments(positionals);
  return onKeys(flags, method);
}

export function run(args: string[]): Promise<void> {
  return runAction(
    {
      create,
      revoke,
      rotate,
      retire: (rest) => onKeysWithoutBody("DELETE", rest),
      keys: (rest) => onKeysWithoutBody("GET", rest),
    },
    args,
  );
}
