// The backup of a whole server: a folder with a manifest, and one snapshot for `root` and for each tenant.

import { existsSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { readText } from "../../client/node/text-file.ts";
import { writePrivate } from "../serve/files.ts";

const MANIFEST = "backup.json";
export const BACKUP_FORMAT = { format: "edgeplane-backup", version: 1 } as const;

const ManifestSchema = v.object({
  format: v.literal(BACKUP_FORMAT.format),
  version: v.literal(BACKUP_FORMAT.version),
  /** The UID of the namespace kube-system in `root`, which no restore changes. */
  server: v.string(),
  /** The ids of the secrets that it has had. */
  secrets: v.array(v.string()),
  startedAt: v.string(),
  finishedAt: v.optional(v.string()),
  recipients: v.array(v.string()),
  /** A name becomes that of a file. */
  tenants: v.array(v.object({ name: v.pipe(v.string(), v.regex(/^[a-z\d-]+$/)), uid: v.string() })),
});
export type Manifest = v.InferOutput<typeof ManifestSchema>;

export function snapshotIn(folder: string, tenant: string): string {
  return join(folder, `${tenant}.snapshot`);
}

export function readManifest(folder: string): Manifest | undefined {
  const file = join(folder, MANIFEST);
  if (!existsSync(file)) return undefined;
  const result = v.safeParse(v.pipe(v.string(), v.parseJson(), ManifestSchema), readText(file));
  if (result.success) return result.output;
  throw new Error(`${file} is damaged, or from a later release: ${result.issues[0].message}`);
}

export function writeManifest(folder: string, manifest: Manifest): void {
  writePrivate(join(folder, MANIFEST), `${JSON.stringify(manifest, undefined, 2)}\n`);
}

/** A backup is made in `unfinished`, and takes the place of `latest` once it is whole. `former` is on its way out. */
export function generationsIn(dir: string): Record<"latest" | "unfinished" | "former", string> {
  return { latest: join(dir, "latest"), unfinished: join(dir, "unfinished"), former: join(dir, "former") };
}

/** The newest backup that is whole, wherever an interruption has left it. `dir` may also be that backup itself. */
export function finishedBackupIn(dir: string): { folder: string; manifest: Manifest } | undefined {
  const { latest, unfinished } = generationsIn(dir);
  for (const folder of [unfinished, latest, dir]) {
    const manifest = readManifest(folder);
    if (manifest?.finishedAt) return { folder, manifest };
  }
  return undefined;
}
