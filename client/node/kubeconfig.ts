import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, join, resolve, sep } from "node:path";
import { CORE_SCHEMA, loadAll, mergeTag } from "js-yaml";
import * as v from "valibot";
import { messageOf } from "../../machinery/text.ts";
import { readText } from "./text-file.ts";

const text = v.nullish(v.string());
const texts = v.nullish(v.array(v.string()));

const clusterSchema = v.object({
  server: text,
  "certificate-authority": text,
  "certificate-authority-data": text,
  "insecure-skip-tls-verify": v.nullish(v.boolean()),
  "tls-server-name": text,
  "proxy-url": text,
});

const execSchema = v.object({
  apiVersion: v.string(),
  command: v.string(),
  args: texts,
  env: v.nullish(v.array(v.object({ name: v.string(), value: v.string() }))),
  installHint: text,
  provideClusterInfo: v.nullish(v.boolean()),
  interactiveMode: text,
});

const userSchema = v.object({
  token: text,
  tokenFile: text,
  "client-certificate": text,
  "client-certificate-data": text,
  "client-key": text,
  "client-key-data": text,
  as: text,
  "as-uid": text,
  "as-groups": texts,
  "as-user-extra": v.nullish(v.record(v.string(), v.array(v.string()))),
  exec: v.nullish(execSchema),
  "auth-provider": v.nullish(v.unknown()),
});

const contextSchema = v.object({ cluster: text, user: text, namespace: text });

const fileSchema = v.object({
  "current-context": text,
  clusters: v.nullish(v.array(v.object({ name: v.string(), cluster: v.nullish(clusterSchema, {}) })), []),
  users: v.nullish(v.array(v.object({ name: v.string(), user: v.nullish(userSchema, {}) })), []),
  contexts: v.nullish(v.array(v.object({ name: v.string(), context: v.nullish(contextSchema, {}) })), []),
});

type File = v.InferOutput<typeof fileSchema>;
export type Cluster = v.InferOutput<typeof clusterSchema>;
export type User = v.InferOutput<typeof userSchema>;
export type Exec = v.InferOutput<typeof execSchema>;

/** One context, with its paths made absolute. */
export type Context = { name: string; cluster: Cluster & { server: string }; user: User; namespace?: string };

export type KubeconfigOptions = {
  /** One file, which must exist. Without it: the files of `KUBECONFIG`, else `~/.kube/config`. */
  kubeconfig?: string;
  /** Instead of the current context. */
  context?: string;
};

export class KubeconfigError extends Error {
  override readonly name = "KubeconfigError";
}

function parse(path: string): File {
  let document: unknown;
  try {
    [document] = loadAll(readText(path), { schema: CORE_SCHEMA.withTags(mergeTag) });
  } catch (error) {
    // Later lines of a YAML error quote the file, which holds credentials.
    throw new KubeconfigError(`cannot read kubeconfig ${path}: ${messageOf(error).split("\n")[0]}`);
  }
  const result = v.safeParse(fileSchema, document ?? {});
  if (result.success) return result.output;
  const [issue] = result.issues;
  throw new KubeconfigError(`invalid kubeconfig ${path}: ${v.getDotPath(issue) ?? "it"} must be ${issue.expected}`);
}

/** Paths in a file are relative to that file. */
function read(path: string): File {
  const file = parse(path);
  const near = (other: string | null | undefined): string | undefined =>
    other ? resolve(dirname(path), other) : undefined;
  const program = (command: string): string =>
    command.includes("/") || command.includes(sep) ? resolve(dirname(path), command) : command;
  return {
    ...file,
    clusters: file.clusters.map(({ name, cluster }) => ({
      name,
      cluster: { ...cluster, "certificate-authority": near(cluster["certificate-authority"]) },
    })),
    users: file.users.map(({ name, user }) => ({
      name,
      user: {
        ...user,
        tokenFile: near(user.tokenFile),
        "client-certificate": near(user["client-certificate"]),
        "client-key": near(user["client-key"]),
        exec: user.exec && { ...user.exec, command: program(user.exec.command) },
      },
    })),
  };
}

function defaultPaths(): string[] {
  const listed = process.env.KUBECONFIG?.split(delimiter).filter(Boolean) ?? [];
  const candidates = listed.length ? listed : [join(homedir(), ".kube", "config")];
  const paths = candidates.filter((path) => existsSync(path));
  if (!paths.length) throw new KubeconfigError(`no kubeconfig at ${candidates.join(" or ")}`);
  return paths;
}

function named<Entry extends { name: string }>(what: string, entries: Entry[], name: string): Entry {
  const entry = entries.find((each) => each.name === name);
  if (entry) return entry;
  const known = entries.map((each) => each.name).join(", ") || "none";
  throw new KubeconfigError(`the kubeconfig has no ${what} ${JSON.stringify(name)}; it has: ${known}`);
}

function readAll({ kubeconfig }: KubeconfigOptions): File[] {
  return (kubeconfig ? [kubeconfig] : defaultPaths()).map(read);
}

/** The names of the contexts whose cluster is at this URL. */
export function contextsAt(server: string, options: KubeconfigOptions = {}): string[] {
  const files = readAll(options);
  const clusters = files.flatMap((file) => file.clusters);
  const contexts = files.flatMap((file) => file.contexts);
  const serverOf = (name: string): string | undefined => {
    const { cluster } = named("context", contexts, name).context;
    return clusters.find((each) => each.name === cluster)?.cluster.server?.replace(/\/$/, "");
  };
  return contexts.map(({ name }) => name).filter((name) => serverOf(name) === server);
}

/** As kubectl merges: the first file to set the current context, or to define a name, wins it whole. */
export function loadContext(options: KubeconfigOptions = {}): Context {
  const files = readAll(options);
  const name = options.context || files.map((file) => file["current-context"]).find(Boolean);
  if (!name) throw new KubeconfigError("the kubeconfig has no current context, and none was named");

  const contexts = files.flatMap((file) => file.contexts);
  const clusters = files.flatMap((file) => file.clusters);
  const users = files.flatMap((file) => file.users);
  const { context } = named("context", contexts, name);
  const { cluster } = named("cluster", clusters, context.cluster ?? "");
  if (!cluster.server) throw new KubeconfigError(`cluster ${JSON.stringify(context.cluster)} has no server`);
  return {
    name,
    cluster: { ...cluster, server: cluster.server.includes("://") ? cluster.server : `https://${cluster.server}` },
    user: context.user ? named("user", users, context.user).user : {},
    namespace: context.namespace || undefined,
  };
}
