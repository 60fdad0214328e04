import { existsSync, readdirSync, renameSync, statSync } from "node:fs";
import { join } from "node:path";
import { STORE_KEY } from "./workerd-config.ts";

const PAGE_BYTES = 4096;

/**
 * SQLite notices a missing page, but reads the missing part of one as zeros, which would be served as data. Such a file
 * is moved out of the way, so that its store counts as lost. One with a write-ahead log may only be unfinished.
 */
export function setCutFilesAside(storesDir: string): void {
  const folder = join(storesDir, STORE_KEY);
  const names = new Set(existsSync(folder) ? readdirSync(folder) : []);
  for (const name of names) {
    const file = join(folder, name);
    if (!/^[\da-f]{64}\.sqlite$/.test(name) || names.has(`${name}-wal`) || statSync(file).size % PAGE_BYTES === 0)
      continue;
    renameSync(file, `${file}.cut-short`);
    console.error(`${file} is cut short, so its store is lost. The file now ends in .cut-short.`);
  }
}
