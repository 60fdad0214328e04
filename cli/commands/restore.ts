import { CONTEXT_FLAGS, CONTEXT_USAGE, onlyArgument, secondsOf } from "../arguments.ts";
import { parseFlags, UsageError } from "../command.ts";
import { readSnapshot, verifySnapshot } from "../snapshots/file.ts";
import { Progress, reportSkipped } from "../snapshots/progress.ts";
import { upload } from "../snapshots/transfer.ts";
import { clientOf, rootContext } from "../tenancy/root.ts";

export const usage = `Replaces everything in a tenant with a snapshot, all at once. The tenant keeps its settings and its tokens.

Usage: edgeplane restore TENANT FILE [FLAGS]
       edgeplane restore --verify FILE

  --verify               Only check that the file is whole; needs no server
  --skip-unknown         Leave out objects of kinds that the server lacks, instead of failing
  --timeout DURATION     When the server gives an unfinished restore up (default 1h, at most 6h)
${CONTEXT_USAGE}`;

const FLAGS = {
  ...CONTEXT_FLAGS,
  verify: { type: "boolean" },
  "skip-unknown": { type: "boolean" },
  timeout: { type: "string", default: "1h" },
} as const;

export async function run(args: string[]): Promise<void> {
  const { values: flags, positionals } = parseFlags(args, FLAGS);
  if (flags.verify) {
    const file = onlyArgument("the snapshot's file", positionals);
    return console.log(`${file} is whole: ${await verifySnapshot(file)} objects`);
  }
  const [tenant, ...rest] = positionals;
  if (!tenant) throw new UsageError("the tenant's name is missing");
  const file = onlyArgument("the snapshot's file", rest);
  const options = { timeoutSeconds: secondsOf("timeout", flags.timeout), skipUnknown: flags["skip-unknown"] };
  const root = clientOf(rootContext(flags));
  const progress = new Progress(await verifySnapshot(file));
  reportSkipped(await upload(root, tenant, progress.through(await readSnapshot(file)), options));
  console.log(`tenant "${tenant}" restored from ${file}: ${progress}`);
}
