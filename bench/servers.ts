import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { load } from "js-yaml";
import { closeConnections, type Endpoint, json, text } from "./http.ts";
import { withDescendants } from "./processes.ts";

export type Side = "edgeplane" | "kube-apiserver";

export interface Server {
  readonly side: Side;
  readonly admin: Endpoint;
  /** Only edgeplane has it. */
  readonly root?: Endpoint;
  readonly kubeconfig: string;
  readonly pids: readonly number[];
  readonly startMs: number;
  stop(): Promise<void>;
}

type Kubeconfig = {
  contexts: { name: string; context: { cluster: string; user: string } }[];
  clusters: { name: string; cluster: { server: string } }[];
  users: { name: string; user: { token: string } }[];
  "current-context": string;
};

const ROOT = join(import.meta.dirname, "..");
export const REFERENCE = join(ROOT, "test/reference/reference");
const REFERENCE_PORT = process.env.BENCH_REFERENCE_PORT ?? "16470";

let tools: string | undefined;

export function toolOf(program: string): string {
  tools ??= execFileSync(REFERENCE, ["tools"], { encoding: "utf8" }).trim();
  return join(tools, program);
}

function endpointIn(file: string, name?: string): Endpoint {
  const config = load(readFileSync(file, "utf8")) as Kubeconfig;
  const { cluster, user } =
    config.contexts.find((one) => one.name === (name ?? config["current-context"]))?.context ?? {};
  return {
    url: config.clusters.find((one) => one.name === cluster)?.cluster.server ?? "",
    token: config.users.find((one) => one.name === user)?.user.token ?? "",
  };
}

/** The command as `npm start` runs it, on the Node that runs npm. */
async function startEdgeplane(dir: string, flags: readonly string[]): Promise<Server> {
  const kubeconfig = join(dir, "kubeconfig");
  const began = performance.now();
  const args = [join(ROOT, "bin/edgeplane.mjs"), "serve", "--secure-port", "0", "--data-dir", dir, ...flags];
  const launcher = spawn(process.env.npm_node_execpath ?? process.execPath, args, {
    stdio: ["ignore", "ignore", "pipe"],
  });
  let said = "";
  launcher.stderr.on("data", (chunk) => (said += chunk));
  while (!existsSync(kubeconfig)) {
    if (launcher.exitCode !== null) throw new Error(`edgeplane did not start: ${said}`);
    await sleep(2);
  }
  const startMs = performance.now() - began;
  const stop = async (): Promise<void> => {
    if (launcher.kill()) await once(launcher, "exit");
  };
  const pids = withDescendants(launcher.pid ?? 0);
  return {
    side: "edgeplane",
    admin: endpointIn(kubeconfig),
    root: endpointIn(kubeconfig, "root"),
    kubeconfig,
    pids,
    startMs,
    stop,
  };
}

function startReference(dir: string): Server {
  const began = performance.now();
  execFileSync(REFERENCE, ["up", dir, REFERENCE_PORT, "--watch-cache=true", "--feature-gates=WatchList=false"], {
    stdio: "ignore",
  });
  const startMs = performance.now() - began;
  const kubeconfig = join(dir, "kubeconfig");
  const pids = ["apiserver", "etcd"].map((name) => Number(readFileSync(join(dir, `${name}.pid`), "utf8")));
  const stop = async (): Promise<void> => {
    execFileSync(REFERENCE, ["down", dir]);
    await sleep(300);
  };
  return { side: "kube-apiserver", admin: endpointIn(kubeconfig), kubeconfig, pids, startMs, stop };
}

/** A server with no data, which is removed again when it stops. */
export async function start(side: Side, flags: readonly string[] = []): Promise<Server> {
  const dir = mkdtempSync(join(tmpdir(), "edgeplane-bench-"));
  const server = side === "edgeplane" ? await startEdgeplane(dir, flags) : startReference(dir);
  const stop = async (): Promise<void> => {
    closeConnections();
    await server.stop();
    rmSync(dir, { recursive: true });
  };
  return { ...server, stop };
}

/** A ServiceAccount with a binding, since an administrator would pass RBAC and flow control by. */
export async function ordinaryUser(admin: Endpoint): Promise<Endpoint> {
  const accounts = "/api/v1/namespaces/default/serviceaccounts";
  const metadata = { name: "bench" };
  await text(admin, "POST", accounts, { metadata });
  await text(admin, "POST", "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings", {
    metadata,
    roleRef: { kind: "ClusterRole", name: "cluster-admin" },
    subjects: [{ kind: "ServiceAccount", namespace: "default", ...metadata }],
  });
  const { status } = await json<{ status: { token: string } }>(admin, "POST", `${accounts}/bench/token`, {
    spec: { expirationSeconds: 7200 },
  });
  await sleep(200);
  return { url: admin.url, token: status.token };
}
