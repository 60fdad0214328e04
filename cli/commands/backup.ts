import { CONTEXT_FLAGS, CONTEXT_USAGE, onlyArgument } from "../arguments.ts";
import { parseFlags, UsageError } from "../command.ts";
import { writeSnapshot } from "../snapshots/file.ts";
import { Progress } from "../snapshots/progress.ts";
import { download } from "../snapshots/transfer.ts";
import { clientOf, rootContext } from "../tenancy/root.ts";

export const usage = `Writes a snapshot of a tenant while it goes on serving. The file holds its Secrets unencrypted.

Usage: edgeplane backup TENANT FILE [FLAGS]

${CONTEXT_USAGE}`;

export async function run(args: string[]): Promise<void> {
  const { values: flags, positionals } = parseFlags(args, CONTEXT_FLAGS);
  const [tenant, ...rest] = positionals;
  if (!tenant) throw new UsageError("the tenant's name is missing");
  const file = onlyArgument("the file to write", rest);
  // An orderly exit removes the partial file.
  for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => process.exit(1));
  const progress = new Progress();
  await writeSnapshot(file, progress.through(await download(clientOf(rootContext(flags)), tenant)));
  console.log(`tenant "${tenant}" saved to ${file}: ${progress}`);
}
