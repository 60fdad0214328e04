import { text } from "node:stream/consumers";
import { connect, type KubeconfigOptions, loadContext } from "../../client/node/index.ts";
import {
  assertNoArguments,
  COMMON_FLAGS,
  CONTEXT_USAGE,
  formatOf,
  onlyArgument,
  runAction,
  secondsOf,
} from "../arguments.ts";
import { parseFlags } from "../command.ts";
import { printAs } from "../print-as.ts";
import { kubeconfigOf } from "../tenancy/kubeconfigs.ts";

export const usage = `Manages the tokens of the current context's tenant.

Usage: edgeplane token create USER [FLAGS]        Prints a token; RBAC decides what it may do
       edgeplane token revoke TOKEN|ID|- [FLAGS]  Also a ServiceAccount's; "-" reads standard input
       edgeplane token rotate [FLAGS]             Signs with a new key from now on
       edgeplane token retire [FLAGS]             Ends the tokens of all former keys now
       edgeplane token keys [FLAGS]               Shows the keys that are trusted

create:
  --group NAME           May be repeated
  --duration DURATION    How long the token lasts (default 24h)

rotate:
  --overlap DURATION     How long the last key's tokens, yours too, stay good (default 30d)

all:
  -o, --output FORMAT    text (default) or json; for create also kubeconfig
${CONTEXT_USAGE}`;

const KEYS = "/identity/keys";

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

async function revoke(args: string[]): Promise<void> {
  const { values: flags, positionals } = parseFlags(args, COMMON_FLAGS);
  const given = onlyArgument("the token or its id", positionals);
  const format = formatOf(flags.output, ["text", "json"]);
  const subject = given === "-" ? (await text(process.stdin)).trim() : given;
  // Audit events and `kubectl auth whoami` show an id with this prefix.
  const wish = subject.includes(".") ? { token: subject } : { id: subject.replace(/^JTI=/, "") };
  const revoked = await send<{ id: string }>(flags, "POST", "/identity/revocations", wish);
  if (format === "json") printAs(format, revoked);
  else console.log(`token ${revoked.id} revoked`);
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
