import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** Where `edgeplane secret rotate` keeps secrets, each under its id, and the running worker reads them. */
export function secretsDirOf(dataDir: string): string {
  return join(dataDir, "secrets");
}

/** If a rotation was interrupted, the server may have switched to one of these, and retired the file `secret`. */
export function secretsOfRotations(dataDir: string): string[] {
  const folder = secretsDirOf(dataDir);
  const names = existsSync(folder) ? readdirSync(folder).filter((name) => /^[\da-f]+$/.test(name)) : [];
  return names.map((name) => readFileSync(join(folder, name), "utf8").trim());
}
