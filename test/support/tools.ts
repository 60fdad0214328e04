import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

const REFERENCE = join(import.meta.dirname, "../reference/reference");

/** The path of kubectl, helm or another Kubernetes binary: from PATH, or else installed by the reference's script. */
export function tool(name: string): string {
  const onPath = process.env.PATH?.split(delimiter)
    .map((folder) => join(folder, name))
    .find(existsSync);
  return onPath ?? join(execFileSync(REFERENCE, ["tools"], { encoding: "utf8" }).trim(), name);
}
