import { existsSync, mkdirSync, renameSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { readText } from "../../client/node/text-file.ts";

export function readIfPresent(file: string): string | undefined {
  return existsSync(file) ? readText(file) : undefined;
}

/** For the owner only. After a crash, the file is whole or is as it was. */
export function writePrivate(file: string, text: string): string {
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  writeFileSync(`${file}.partial`, text, { mode: 0o600, flush: true });
  renameSync(`${file}.partial`, file);
  return text;
}
