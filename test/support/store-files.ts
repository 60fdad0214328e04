// The files of a self-hosted server's stores, for tests that damage them.
import { readdirSync, rmSync, statSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";

const PAGE_BYTES = 4096;

function keysIn(file: string): string {
  using database = new DatabaseSync(file);
  const hasLog = database.prepare("SELECT 1 FROM sqlite_master WHERE name = 'log'").get();
  return hasLog ? JSON.stringify(database.prepare("SELECT key, body FROM log").all()) : "";
}

/** The file of the store whose log has this text, in a stopped server. Looking also folds each WAL into its file. */
export function fileWith(dataDir: string, text: string): string {
  const folder = join(dataDir, "stores/edgeplane-store");
  const files = readdirSync(folder).filter((name) => /^[\da-f]{64}\.sqlite$/.test(name));
  const found = files.map((name) => join(folder, name)).filter((file) => keysIn(file).includes(text));
  if (found.length !== 1) throw new Error(`${found.length} stores have ${text}`);
  return found[0] as string;
}

export const DAMAGES: Readonly<Record<string, (file: string) => void>> = {
  missing: (file) => rmSync(file),
  "cut short": (file) => truncateSync(file, Math.floor(statSync(file).size / 2 / PAGE_BYTES) * PAGE_BYTES),
};
