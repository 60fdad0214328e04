import type { Tenant } from "../../apis/tenancy/schema.ts";
import type { Client } from "../../client/index.ts";
import { download } from "../../client/snapshot.ts";
import { ROOT_TENANT } from "../../machinery/root-token.ts";
import type { Filled } from "../../machinery/snapshot/protocol.ts";
import { tenantPath } from "../tenancy/root.ts";
import { readTrust } from "../tenancy/trust.ts";
import type { Cipher } from "./age.ts";
import { forEachTenant, identityOf } from "./each-tenant.ts";
import { readSnapshot, verifySnapshot } from "./file.ts";
import { finishedBackupIn, type Manifest, snapshotIn } from "./folder.ts";
import { Progress, reportSkipped } from "./progress.ts";
import { inSafeOrder, type RootItem, tenantIn } from "./root-objects.ts";
import { batchesOf, type UploadOptions, upload } from "./transfer.ts";

export type Backup = { readonly folder: string; readonly manifest: Manifest; readonly decrypt: Cipher | undefined };
type Run = Backup & { readonly root: Client; readonly options: UploadOptions };

const TENANTS = {
  apiVersion: "tenancy.edgeplane.dev/v1",
  kind: "Tenant",
  plural: "tenants",
  isNamespaced: false,
} as const;
const SYSTEM = "/api/v1/namespaces/kube-system";
/** On `root`'s kube-system, once its objects have arrived. It names the backup. */
const RESTORED = "tenancy.edgeplane.dev/restored-from";
/** On a tenant that the new server made for itself, until the backup's has replaced its contents. */
const TO_REPLACE = "tenancy.edgeplane.dev/to-be-restored";
const OWN_MANAGERS = ["edgeplane", "kube-apiserver", "kube-controller-manager"];

export function openBackup(dir: string, decrypt: Cipher | undefined): Backup {
  const found = finishedBackupIn(dir);
  if (!found) throw new Error(`${dir} holds no finished backup: "edgeplane backup --all" makes one, or finishes it`);
  return { ...found, decrypt };
}

function annotate(root: Client, path: string, key: string, value: string | null): Promise<unknown> {
  const body = { metadata: { annotations: { [key]: value } } };
  return root.request(path, { method: "PATCH", contentType: "application/merge-patch+json", body });
}

async function tenantsOn(root: Client): Promise<Map<string, Tenant>> {
  const found = new Map<string, Tenant>();
  for await (const tenant of root.resource(TENANTS).all()) found.set(tenant.metadata.name ?? "", tenant as Tenant);
  return found;
}

async function isUnused(root: Client, name: string): Promise<boolean> {
  for await (const line of (await download(root, name)).items) {
    const { managedFields = [] } = (JSON.parse(line) as RootItem).object.metadata;
    if (managedFields.some(({ manager = "" }) => !OWN_MANAGERS.includes(manager))) return false;
  }
  return true;
}

/** A self-hosted server starts with a tenant `default`. Returns it, if it is there and nobody has used it. */
async function assertNew({ root, manifest }: Run): Promise<Tenant | undefined> {
  const advice = 'To put back one tenant, use "edgeplane restore TENANT FILE"';
  if ((await identityOf(root)) === manifest.server)
    throw new Error(`this is the server that the backup was made of, and --all is for a new one. ${advice}`);
  const restored = new Set(manifest.tenants.map(({ uid }) => uid));
  const others = [...(await tenantsOn(root)).values()].filter(({ metadata }) => !restored.has(metadata.uid ?? ""));
  for (const { name = "" } of others.map(({ metadata }) => metadata)) {
    if (name !== "default" || !(await isUnused(root, name)))
      throw new Error(`--all is for a new server, and this one has the tenant "${name}" in use. ${advice}`);
  }
  return others[0];
}

async function readRoot({ folder, manifest, decrypt }: Backup): Promise<RootItem[]> {
  const saved = new Set(manifest.tenants.map(({ uid }) => uid));
  const items: RootItem[] = [];
  for await (const line of (await readSnapshot(snapshotIn(folder, ROOT_TENANT), decrypt)).items) {
    const item: RootItem = JSON.parse(line);
    if (!tenantIn(item) || saved.has(item.object.metadata.uid ?? "")) items.push(item);
  }
  return items;
}

/** The server's own `default` stays, since its kubeconfig has a token for it, and takes on the backup's settings. */
async function adopt(root: Client, own: Tenant, { metadata: { labels, annotations }, spec }: Tenant): Promise<void> {
  const metadata = { ...own.metadata, labels, annotations: { ...annotations, [TO_REPLACE]: "true" } };
  await root.request(tenantPath("default"), { method: "PUT", body: { ...own, metadata, spec } });
}

async function restoreRoot(run: Run): Promise<void> {
  const { root, options } = run;
  const [items, own] = [await readRoot(run), await assertNew(run)];
  if (run.manifest.secrets.includes((await readTrust(root)).current))
    await root.request("/server/revocations/inherited", { method: "POST" });
  const twin = own && items.map(tenantIn).find((tenant) => tenant?.metadata.name === own.metadata.name);
  const lines = inSafeOrder(items.filter(({ object }) => object !== twin)).map((item) => {
    const line = `${JSON.stringify(item)}\n`;
    // What the backup's `default` owned, the server's must own.
    return twin ? line.replaceAll(`"uid":"${twin.metadata.uid}"`, `"uid":"${own.metadata.uid}"`) : line;
  });
  const progress = new Progress(ROOT_TENANT, lines.length);
  for await (const body of batchesOf(progress.counted(lines))) {
    const request = {
      method: "POST",
      query: { skipUnknown: options.skipUnknown },
      body,
      contentType: "application/jsonl",
    };
    reportSkipped(new Map(Object.entries((await root.request<Filled>("/server/restore", request)).skipped)));
  }
  if (twin) await adopt(root, own, twin);
  console.error(`${ROOT_TENANT}: ${progress}`);
}

async function restoreTenant({ root, folder, decrypt, options }: Run, uid: string, tenant?: Tenant): Promise<string> {
  const { name = "", annotations = {} } = tenant?.metadata ?? {};
  const isReplaced = TO_REPLACE in annotations && name === "default";
  if (!tenant) return "left out, since it has expired or was deleted";
  if (!isReplaced && (tenant.metadata.uid !== uid || tenant.status?.phase !== "Pending")) return "restored already";
  const file = snapshotIn(folder, name);
  const progress = new Progress(name, await verifySnapshot(file, decrypt));
  reportSkipped(await upload(root, name, progress.through(await readSnapshot(file, decrypt)), options));
  if (isReplaced) await annotate(root, tenantPath(name), TO_REPLACE, null);
  return `${progress}`;
}

/** The server itself shows what is left to do, so any machine can go on after an interruption. Returns who failed. */
export async function restoreAll(root: Client, backup: Backup, options: UploadOptions): Promise<string[]> {
  const run = { ...backup, root, options };
  const { server, startedAt, tenants } = backup.manifest;
  const { annotations } = (await root.request<Tenant>(SYSTEM)).metadata;
  if (annotations?.[RESTORED] !== `${server} ${startedAt}`) {
    await restoreRoot(run);
    await annotate(root, SYSTEM, RESTORED, `${server} ${startedAt}`);
  }
  const present = await tenantsOn(root);
  const restore = (some: Manifest["tenants"]): Promise<Manifest["tenants"]> =>
    forEachTenant(some, ({ name, uid }) => restoreTenant(run, uid, present.get(name)));
  // The server's own `default` is empty and not pending, so its consumers would take its exports for deleted.
  if ((await restore(tenants.filter(({ name }) => name === "default"))).length)
    throw new Error(
      'the tenant default was not restored, and the others wait for it. Run the command again; to go on without it, run "edgeplane tenant delete default" first',
    );
  return (await restore(tenants.filter(({ name }) => name !== "default"))).map(({ name }) => name);
}

/** Returns the tenants whose snapshots are not whole. */
export async function verifyAll({ folder, manifest, decrypt }: Backup): Promise<string[]> {
  const verify = async ({ name }: { name: string }): Promise<string> =>
    `${await verifySnapshot(snapshotIn(folder, name), decrypt)} objects`;
  return (await forEachTenant([{ name: ROOT_TENANT }, ...manifest.tenants], verify)).map(({ name }) => name);
}
