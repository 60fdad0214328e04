import { ROOT_TENANT } from "../../machinery/root-token.ts";
import { CONTEXT_FLAGS, CONTEXT_USAGE, onlyArgument, secondsOf } from "../arguments.ts";
import { parseFlags, UsageError } from "../command.ts";
import { decryptionWith } from "../snapshots/age.ts";
import { nameOf, STANDARD } from "../snapshots/bytes.ts";
import { readSnapshot, verifySnapshot } from "../snapshots/file.ts";
import { Progress, reportSkipped } from "../snapshots/progress.ts";
import { openBackup, restoreAll, verifyAll } from "../snapshots/restore-all.ts";
import { type UploadOptions, upload } from "../snapshots/transfer.ts";
import { clientOf, rootContext } from "../tenancy/root.ts";

export const usage = `Replaces everything in a tenant with a snapshot, all at once. The tenant keeps its settings and its tokens.

Usage: edgeplane restore TENANT FILE [FLAGS]    "-" reads standard input
       edgeplane restore --all DIR [FLAGS]      Brings a whole backup to a new server; may be run again
       edgeplane restore --verify FILE
       edgeplane restore --verify --all DIR

  --identity FILE        Holds the age key that decrypts the backup
  --verify               Only check that the backup is whole; needs no server
  --skip-unknown         Leave out objects of kinds that the server lacks, instead of failing
  --timeout DURATION     When the server gives a tenant's unfinished restore up (default 1h, at most 6h)
${CONTEXT_USAGE}`;

const FLAGS = {
  ...CONTEXT_FLAGS,
  all: { type: "boolean" },
  identity: { type: "string", short: "i" },
  verify: { type: "boolean" },
  "skip-unknown": { type: "boolean" },
  timeout: { type: "string", default: "1h" },
} as const;

type Flags = ReturnType<typeof parseFlags<typeof FLAGS>>["values"];

function optionsOf(flags: Flags): UploadOptions {
  return { timeoutSeconds: secondsOf("timeout", flags.timeout), skipUnknown: flags["skip-unknown"] };
}

async function wholeServer(flags: Flags, positionals: string[]): Promise<void> {
  const dir = onlyArgument("the backup's folder", positionals);
  if (dir === STANDARD) throw new UsageError("--all reads a folder, so it cannot read standard input");
  const backup = openBackup(dir, await decryptionWith(flags.identity));
  const { tenants, startedAt } = backup.manifest;
  const contents = `root and ${tenants.length} tenants, as of ${startedAt}`;
  if (flags.verify) {
    const damaged = await verifyAll(backup);
    if (damaged.length) throw new Error(`the snapshots of these tenants cannot be read: ${damaged.join(", ")}`);
    return console.log(`${dir} is whole: ${contents}`);
  }
  const failed = await restoreAll(clientOf(rootContext(flags)), backup, optionsOf(flags));
  if (failed.length)
    throw new Error(`these tenants were not restored: ${failed.join(", ")}\nRun the command again to try only them.`);
  console.log(`restored from ${dir}: ${contents}`);
}

async function oneTenant(flags: Flags, [tenant, ...rest]: string[]): Promise<void> {
  if (!tenant) throw new UsageError("the tenant's name is missing");
  if (tenant === ROOT_TENANT) throw new UsageError("root is restored only together with its tenants, by --all");
  const file = onlyArgument("the snapshot's file", rest);
  const [options, decrypt] = [optionsOf(flags), await decryptionWith(flags.identity)];
  const root = clientOf(rootContext(flags));
  // A stream can be read only once. If its end shows it to be damaged, the restore is abandoned.
  const progress = new Progress(tenant, file === STANDARD ? undefined : await verifySnapshot(file, decrypt));
  reportSkipped(await upload(root, tenant, progress.through(await readSnapshot(file, decrypt)), options));
  console.log(`tenant "${tenant}" restored from ${nameOf(file)}: ${progress}`);
}

export async function run(args: string[]): Promise<void> {
  const { values: flags, positionals } = parseFlags(args, FLAGS);
  if (flags.all) return wholeServer(flags, positionals);
  if (!flags.verify) return oneTenant(flags, positionals);
  const file = onlyArgument("the snapshot's file", positionals);
  console.log(`${nameOf(file)} is whole: ${await verifySnapshot(file, await decryptionWith(flags.identity))} objects`);
}
