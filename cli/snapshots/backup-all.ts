import { copyFileSync, existsSync, mkdirSync, readdirSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Tenant } from "../../apis/tenancy/schema.ts";
import { tryLock } from "../../bin/lock.mjs";
import type { Client } from "../../client/index.ts";
import { download } from "../../client/snapshot.ts";
import { ROOT_TENANT } from "../../machinery/root-token.ts";
import { ignoreNotFound } from "../../machinery/status.ts";
import { tenantPath } from "../tenancy/root.ts";
import { readTrust } from "../tenancy/trust.ts";
import { type Cipher, encryptionFor } from "./age.ts";
import { forEachTenant, identityOf } from "./each-tenant.ts";
import { writeSnapshot } from "./file.ts";
import { BACKUP_FORMAT, generationsIn, type Manifest, readManifest, snapshotIn, writeManifest } from "./folder.ts";
import { Progress } from "./progress.ts";
import { tenantIn } from "./root-objects.ts";

type Run = { readonly root: Client; readonly folder: string; readonly encrypt: Cipher | undefined };
type Saved = Manifest["tenants"][number];

/** What an older run has saved would make the new backup older than it says. */
const RESUMABLE_MS = 12 * 3_600_000;

/** The snapshot of `root` decides which tenants the backup has. */
async function saveRoot({ root, folder, encrypt }: Run): Promise<Saved[]> {
  const tenants: Saved[] = [];
  const { header, items } = await download(root, ROOT_TENANT);
  async function* noted(): AsyncGenerator<string> {
    for await (const line of items) {
      const { name, uid = "" } = tenantIn(JSON.parse(line))?.metadata ?? {};
      if (name) tenants.push({ name, uid });
      yield line;
    }
  }
  const progress = new Progress(ROOT_TENANT);
  await writeSnapshot(snapshotIn(folder, ROOT_TENANT), progress.through({ header, items: noted() }), encrypt);
  console.error(`${ROOT_TENANT}: ${progress}`);
  return tenants;
}

async function saveTenant({ root, folder, encrypt }: Run, { name, uid }: Saved): Promise<string> {
  const file = snapshotIn(folder, name);
  if (existsSync(file)) return "saved before the interruption";
  const tenant = await root.request<Tenant>(tenantPath(name)).catch(ignoreNotFound);
  if (tenant?.metadata.uid !== uid || tenant.metadata.deletionTimestamp) return "left out, since it is being deleted";
  if (tenant.status?.phase === "Pending") return "left out, since it waits for a restore";
  const progress = new Progress(name);
  await writeSnapshot(file, progress.through(await download(root, name)), encrypt);
  return `${progress}`;
}

async function beginOrResume(run: Run, server: string, recipients: string[]): Promise<Manifest> {
  const begun = readManifest(run.folder);
  const isRecent = begun && Date.now() - Date.parse(begun.startedAt) < RESUMABLE_MS;
  if (isRecent && begun.recipients.join() === recipients.join()) return begun;
  rmSync(run.folder, { recursive: true, force: true });
  const { current, former, retired } = await readTrust(run.root);
  const secrets = [current, ...former, ...retired];
  const manifest = { ...BACKUP_FORMAT, server, secrets, startedAt: new Date().toISOString(), recipients, tenants: [] };

  mkdirSync(run.folder, { mode: 0o700 });
  const planned = { ...manifest, tenants: await saveRoot(run) };
  writeManifest(run.folder, planned);
  return planned;
}

/** A tenant that cannot be read may have lost its store, and then its last snapshot is all that is left of it. */
function keepLastSnapshots(dir: string, failed: readonly Saved[]): void {
  const { latest, unfinished } = generationsIn(dir);
  const earlier = new Set(readManifest(latest)?.tenants.map(({ uid }) => uid));
  for (const { name } of failed.filter(({ uid }) => earlier.has(uid))) {
    copyFileSync(snapshotIn(latest, name), `${snapshotIn(unfinished, name)}.partial`);
    renameSync(`${snapshotIn(unfinished, name)}.partial`, snapshotIn(unfinished, name));
    console.error(`warning: ${name} keeps its snapshot from an earlier backup`);
  }
}

/** Each step may be the last before an interruption, and may be taken again. */
function promote(dir: string): void {
  const { latest, unfinished, former } = generationsIn(dir);
  if (readManifest(unfinished)?.finishedAt) {
    if (existsSync(latest)) renameSync(latest, former);
    renameSync(unfinished, latest);
  }
  rmSync(former, { recursive: true, force: true });
}

/** Its folders get erased in time, so they must be backups, and of this server: a new, empty one must not replace them. */
function assertOwn(dir: string, server: string): void {
  for (const folder of Object.values(generationsIn(dir)).filter(existsSync)) {
    const manifest = readManifest(folder);
    if (manifest && manifest.server !== server)
      throw new Error(`${dir} holds the backup of another server, which would be lost: choose another folder`);
    if (!manifest && readdirSync(folder).some((name) => !/\.(snapshot|partial)$/.test(name)))
      throw new Error(`${folder} is not part of a backup: move it, or choose another folder`);
  }
}

/** Returns how many tenants the backup has, and the names of those that could not be read. */
export async function backUpAll(
  root: Client,
  dir: string,
  recipients: string[],
): Promise<{ saved: number; failed: string[] }> {
  const { unfinished: folder } = generationsIn(dir);
  const run = { root, folder, encrypt: await encryptionFor(recipients) };
  const server = await identityOf(root);
  mkdirSync(dir, { recursive: true, mode: 0o700 });
  const unlock = await tryLock(dir, "backup");
  if (!unlock) throw new Error(`another backup is being written to ${dir}`);
  try {
    assertOwn(dir, server);
    promote(dir);
    const manifest = await beginOrResume(run, server, recipients);
    const failed = await forEachTenant(manifest.tenants, (tenant) => saveTenant(run, tenant));
    keepLastSnapshots(dir, failed);
    for (const name of readdirSync(folder)) if (name.endsWith(".partial")) rmSync(join(folder, name));
    const tenants = manifest.tenants.filter(({ name }) => existsSync(snapshotIn(folder, name)));
    writeManifest(folder, { ...manifest, tenants, finishedAt: new Date().toISOString() });
    promote(dir);
    return { saved: tenants.length, failed: failed.map(({ name }) => name) };
  } finally {
    unlock();
  }
}
