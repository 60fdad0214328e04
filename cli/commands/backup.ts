import { download } from "../../client/snapshot.ts";
import { assertNoArguments, CONTEXT_FLAGS, CONTEXT_USAGE, onlyArgument } from "../arguments.ts";
import { parseFlags, UsageError } from "../command.ts";
import { encryptionFor, generateIdentity } from "../snapshots/age.ts";
import { backUpAll } from "../snapshots/backup-all.ts";
import { STANDARD } from "../snapshots/bytes.ts";
import { writeSnapshot } from "../snapshots/file.ts";
import { Progress } from "../snapshots/progress.ts";
import { clientOf, rootContext } from "../tenancy/root.ts";

export const usage = `Saves a tenant, or the whole server, while it goes on serving. Without --encrypt-to, Secrets are saved unencrypted.

Usage: edgeplane backup TENANT FILE [FLAGS]     "-" writes to standard output
       edgeplane backup --all DIR [FLAGS]       Every tenant with its spec, and root's own objects
       edgeplane backup --generate-key FILE     Writes a new age key, and prints its recipient

With --all, the backup in DIR is replaced once the new one is whole. After an interruption, the command goes on where it was.

  --encrypt-to RECIPIENT An age public key, "age1…"; may be repeated
  --skip-lost            Save what is left of one tenant that has lost a store other than main
${CONTEXT_USAGE}`;

const FLAGS = {
  ...CONTEXT_FLAGS,
  all: { type: "boolean" },
  "encrypt-to": { type: "string", multiple: true },
  "skip-lost": { type: "boolean" },
  "generate-key": { type: "string" },
} as const;

type Flags = ReturnType<typeof parseFlags<typeof FLAGS>>["values"];

async function saveAll(flags: Flags, positionals: string[]): Promise<void> {
  const dir = onlyArgument("the folder to write", positionals);
  if (dir === STANDARD) throw new UsageError("--all writes a folder, so it cannot write to standard output");
  if (flags["skip-lost"]) throw new UsageError("--skip-lost saves one tenant, so it cannot go with --all");
  const { saved, failed } = await backUpAll(clientOf(rootContext(flags)), dir, flags["encrypt-to"] ?? []);
  console.log(`root and ${saved} tenants saved to ${dir}`);
  if (failed.length) throw new Error(`these tenants could not be read: ${failed.join(", ")}`);
}

async function saveOne(flags: Flags, [tenant, ...rest]: string[]): Promise<void> {
  if (!tenant) throw new UsageError("the tenant's name is missing");
  const file = onlyArgument("the file to write", rest);
  if (file === STANDARD && process.stdout.isTTY) throw new UsageError("a snapshot is not text: redirect the output");
  const encrypt = await encryptionFor(flags["encrypt-to"]);
  const progress = new Progress(tenant);
  const snapshot = await download(clientOf(rootContext(flags)), tenant, { skipLost: flags["skip-lost"] });
  await writeSnapshot(file, progress.through(snapshot), encrypt);
  if (file === STANDARD) console.error(`tenant "${tenant}" saved: ${progress}`);
  else console.log(`tenant "${tenant}" saved to ${file}: ${progress}`);
}

export async function run(args: string[]): Promise<void> {
  const { values: flags, positionals } = parseFlags(args, FLAGS);
  if (flags["generate-key"] !== undefined) {
    assertNoArguments(positionals);
    if (flags["generate-key"] === STANDARD) throw new UsageError("--generate-key needs the name of a file");
    return console.log(await generateIdentity(flags["generate-key"]));
  }
  // An orderly exit removes the partial file.
  for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => process.exit(1));
  return (flags.all ? saveAll : saveOne)(flags, positionals);
}
