import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, symlinkSync } from "node:fs";
import { constants } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { messageOf } from "../../machinery/text.ts";
import { assertNoArguments } from "../arguments.ts";
import { parseFlags, UsageError } from "../command.ts";
import { createTestTenant, startScratchServer } from "../scratch-server.ts";
import { writePrivate } from "../serve/files.ts";
import { renderKubeconfig } from "../serve/kubeconfig.ts";
import { SETUP_FLAGS, SETUP_USAGE, simulationOf } from "../tenancy/setup-flags.ts";

export const usage = `Runs a command against an empty tenant on a server of its own, and then erases both.

Usage: edgeplane test [FLAGS] -- COMMAND [ARGUMENT...]

${SETUP_USAGE}

The command finds the tenant in KUBECONFIG, and may make more with "edgeplane tenant create".
USE_EXISTING_CLUSTER is set, so envtest uses the tenant. The exit code is the command's.`;

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
const SIGNALLED = 128;

/** Returns the exit code, as a shell would. */
async function runToEnd(program: string, args: string[], env: NodeJS.ProcessEnv): Promise<number> {
  // A signal ends the command first, so that the server is erased after it. It may come as soon as the command runs.
  for (const signal of SIGNALS) process.on(signal, () => child.kill(signal));
  const child = spawn(program, args, { stdio: "inherit", env: { ...process.env, ...env } });
  const [code, signal] = await once(child, "exit").catch((error: unknown) => {
    throw new Error(`cannot run ${JSON.stringify(program)}: ${messageOf(error)}`);
  });
  return code ?? SIGNALLED + constants.signals[signal as NodeJS.Signals];
}

/** A PATH on which `edgeplane` is this very command, however it was started. */
function pathWithSelf(folder: string): string {
  mkdirSync(folder);
  symlinkSync(resolve(process.argv[1] ?? ""), join(folder, "edgeplane"));
  return [folder, process.env.PATH].join(delimiter);
}

export async function run(args: string[]): Promise<number> {
  const end = args.indexOf("--");
  const [program, ...rest] = end < 0 ? [] : args.slice(end + 1);
  if (!program) throw new UsageError('the command is missing: put it after "--"');
  const { values: flags, positionals } = parseFlags(args.slice(0, end), SETUP_FLAGS);
  assertNoArguments(positionals);
  const simulation = simulationOf(flags);

  const server = await startScratchServer({});
  try {
    const tenant = await createTestTenant(server, { simulation, crds: flags.crds });
    writePrivate(tenant.kubeconfig, renderKubeconfig([tenant, server.root]));
    const PATH = pathWithSelf(join(server.dataDir, "bin"));
    return await runToEnd(program, rest, { KUBECONFIG: tenant.kubeconfig, USE_EXISTING_CLUSTER: "true", PATH });
  } finally {
    await server.stop();
  }
}
