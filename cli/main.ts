import { messageOf } from "../machinery/text.ts";
import manifest from "../package.json" with { type: "json" };
import { type Command, UsageError } from "./command.ts";
import { printable } from "./table.ts";

type Entry = { readonly name: string; readonly summary: string; load(): Promise<Command> };

/** Each is loaded only to be run: `serve` stays in memory, and should hold nothing of the others. */
const COMMANDS: readonly Entry[] = [
  { name: "serve", summary: "Run the API server on this machine", load: () => import("./commands/serve.ts") },
  { name: "cluster", summary: "Show a cluster's instances", load: () => import("./commands/cluster.ts") },
  { name: "history", summary: "Show an object's recent revisions", load: () => import("./commands/history.ts") },
  { name: "tenant", summary: "Create, clone, list or delete tenants", load: () => import("./commands/tenant.ts") },
  { name: "api", summary: "Export an API to other tenants, or bind one", load: () => import("./commands/api.ts") },
  { name: "backup", summary: "Write a snapshot of a tenant", load: () => import("./commands/backup.ts") },
  { name: "restore", summary: "Put a snapshot into a tenant", load: () => import("./commands/restore.ts") },
  { name: "kubeconfig", summary: "Print a tenant's kubeconfig", load: () => import("./commands/kubeconfig.ts") },
  { name: "token", summary: "Create and revoke tokens, and rotate keys", load: () => import("./commands/token.ts") },
  { name: "secret", summary: "Rotate the server's secret", load: () => import("./commands/secret.ts") },
  { name: "audit", summary: "Show recent audit events", load: () => import("./commands/audit.ts") },
  { name: "usage", summary: "Rank tenants by what they have used", load: () => import("./commands/usage.ts") },
  { name: "doctor", summary: "Check a deployment from outside", load: () => import("./commands/doctor.ts") },
  { name: "test", summary: "Run a command against a new server", load: () => import("./commands/test.ts") },
  { name: "types", summary: "Write TypeScript types for CRDs", load: () => import("./commands/types.ts") },
];

const EXIT = { success: 0, failure: 1, usage: 2 };
/** By the status with which a server refused. */
const REFUSAL_EXIT: Readonly<Record<number, number>> = { 401: 3, 403: 3, 404: 4, 409: 5 };

function overview(): string {
  const width = Math.max(...COMMANDS.map(({ name }) => name.length));
  return `${manifest.description}.

Usage: edgeplane COMMAND [FLAGS]

${COMMANDS.map(({ name, summary }) => `  ${name.padEnd(width)}  ${summary}`).join("\n")}

"edgeplane COMMAND --help" lists a command's flags; "edgeplane --version" prints the version.
Exit codes: 0 success, 1 failure, 2 wrong usage, 3 not allowed, 4 not found, 5 exists already or in conflict.`;
}

/** Returns the exit code. */
export async function main([name, ...args]: string[]): Promise<number> {
  if (name === "help" && args[0]) return main([args[0], "--help"]);
  if (name === undefined || name === "help" || isHelp(name)) return print(overview());
  if (name === "--version" || name === "version") return print(manifest.version);

  const entry = COMMANDS.find((command) => command.name === name);
  try {
    if (!entry) throw new UsageError(`unknown command ${JSON.stringify(name)}`);
    const command = await entry.load();
    // What follows "--" belongs to another program.
    const own = args.includes("--") ? args.slice(0, args.indexOf("--")) : args;
    if (own.some(isHelp)) return print(command.usage);
    return (await command.run(args)) ?? EXIT.success;
  } catch (error) {
    console.error(`error: ${messageOf(error).split("\n").map(printable).join("\n")}`);
    if (!(error instanceof UsageError)) return REFUSAL_EXIT[(error as { code: number }).code] ?? EXIT.failure;
    console.error(`See "edgeplane ${entry ? `${name} ` : ""}--help".`);
    return EXIT.usage;
  }
}

function isHelp(arg: string): boolean {
  return arg === "--help" || arg === "-h";
}

function print(text: string): number {
  console.log(text);
  return EXIT.success;
}
