import { existsSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";
import { dump, loadAll } from "js-yaml";
import { pem } from "../../client/node/credentials.ts";
import type { Context } from "../../client/node/index.ts";
import { formatOf, secondsOf } from "../arguments.ts";
import { printAs } from "../print-as.ts";
import { readIfPresent, writePrivate } from "../serve/files.ts";

type Named = { readonly name: string };
type Kubeconfig = {
  readonly "current-context"?: string;
  readonly clusters?: readonly Named[];
  readonly users?: readonly Named[];
  readonly contexts?: readonly Named[];
};

/** A token, and the way to the server that takes it. */
export type Access = Named & { readonly cluster: Context["cluster"]; readonly token: string };

export const DELIVERY_FLAGS = { duration: { type: "string", default: "365d" }, merge: { type: "boolean" } } as const;

export const DELIVERY_USAGE = `  --duration DURATION    How long the token lasts (default 365d)
  --merge                Add the context to your kubeconfig and switch to it, instead of printing
  -o, --output FORMAT    yaml (default) or json`;

/** It stands alone: the CA is in it, not named by a path. */
export function kubeconfigOf({ name, cluster, token }: Access): Kubeconfig {
  const { "certificate-authority": path, "certificate-authority-data": data, ...rest } = cluster;
  const ca = pem(data, path);
  const settings = { ...rest, "certificate-authority-data": ca && Buffer.from(ca).toString("base64") };
  const config = {
    apiVersion: "v1",
    kind: "Config",
    "current-context": name,
    clusters: [{ name, cluster: Object.fromEntries(Object.entries(settings).filter(([, value]) => value)) }],
    users: [{ name, user: { token } }],
    contexts: [{ name, context: { cluster: name, user: name } }],
  };
  return config;
}

/** Where kubectl would put a new entry. */
function usualFile(): string {
  const listed = process.env.KUBECONFIG?.split(delimiter).filter(Boolean) ?? [];
  return listed.find((path) => existsSync(path)) ?? listed.at(-1) ?? join(homedir(), ".kube", "config");
}

function readKubeconfig(file: string): Kubeconfig {
  try {
    const existing = (loadAll(readIfPresent(file) ?? "")[0] ?? {}) as Kubeconfig;
    const lists = [existing.clusters, existing.users, existing.contexts];
    if (existing.constructor === Object && lists.every((list) => Array.isArray(list ?? []))) return existing;
  } catch {
    // The parser's message would quote the file, which holds credentials.
  }
  throw new Error(`${file} cannot be read as a kubeconfig, and was left as it is`);
}

/** The entries are named after the host too, so that they replace none of another server. */
function merge(access: Access, file: string): void {
  const name = `${access.name}@${new URL(access.cluster.server).host}`;
  const [existing, added] = [readKubeconfig(file), kubeconfigOf({ ...access, name })];
  const lists = (["clusters", "users", "contexts"] as const).map((list) => [
    list,
    [...(existing[list] ?? []).filter((entry) => entry.name !== name), ...(added[list] ?? [])],
  ]);
  const merged = { ...existing, ...added, ...Object.fromEntries(lists) };
  writePrivate(existsSync(file) ? realpathSync(file) : file, dump(merged, { lineWidth: -1 }));
  console.error(`Switched to context "${name}" in ${file}.`);
}

type DeliveryFlags = { duration: string; merge?: boolean; output?: string; kubeconfig?: string };

/** Checks the flags first, so that nothing is created for a command line that is wrong. */
export function deliveryOf(flags: DeliveryFlags): { seconds: number; deliver(access: Access): void } {
  const format = formatOf(flags.output, ["yaml", "json"]);
  return {
    seconds: secondsOf("duration", flags.duration),
    deliver: (access) =>
      flags.merge ? merge(access, flags.kubeconfig ?? usualFile()) : printAs(format, kubeconfigOf(access)),
  };
}
