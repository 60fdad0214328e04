// The real bundle on bare workerd, as the launcher runs it, but with an inspector through which to weigh the heap.
import { spawn } from "node:child_process";
import { on, once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import { DIST } from "../cli/serve/workerd.ts";
import { privateSockets, renderConfig } from "../cli/serve/workerd-config.ts";
import { createAuthority, issueServerCertificate } from "../cli/serve/x509.ts";
import { signRootToken } from "../machinery/root-token.ts";
import { type Endpoint, json, text } from "./http.ts";

export interface InspectedServer {
  readonly root: Endpoint;
  readonly pid: number;
  /** What is still reachable, buffers included. The worker and all stores share this one isolate. */
  heapMiB(): Promise<number>;
  stop(): Promise<void>;
}

export const TENANTS = "/apis/tenancy.edgeplane.dev/v1/tenants";
const LIMITS = { objects: 1_000_000, bytes: 2 ** 32, watches: 10_000, requestsPerSecond: 1_000_000 };
/** Cloudflare's limit. A heap that outgrows it ends the process, and so the run. */
const HEAP_MIB = 128;

const require = createRequire(import.meta.url);

async function portsOf(reports: Readable): Promise<{ https: number; inspector: number }> {
  const ports: Record<string, number> = {};
  for await (const line of createInterface({ input: reports })) {
    const { socket = "inspector", port } = JSON.parse(line);
    ports[socket] = port;
    if (ports.https && ports.inspector) return { https: ports.https, inspector: ports.inspector };
  }
  throw new Error("workerd did not start");
}

/** Connects only for this, since a session slows the isolate down. */
async function heapMiB(port: number): Promise<number> {
  const socket = new (require("ws"))(`ws://127.0.0.1:${port}/edgeplane`);
  await once(socket, "open");
  const messages = on(socket, "message");
  let contextId: number | undefined;
  const ask = async (method: string, params = {}): Promise<Record<string, number>> => {
    socket.send(JSON.stringify({ id: 1, method, params }));
    for (;;) {
      const { id, result, error, params: notice } = JSON.parse(String((await messages.next()).value?.[0]));
      contextId ??= notice?.context?.id;
      if (error || result?.exceptionDetails) throw new Error(`${method} failed: ${JSON.stringify(error ?? result)}`);
      if (id) return result;
    }
  };
  await ask("Runtime.enable");
  await ask("Runtime.evaluate", { expression: "gc()", contextId });
  const { usedSize = Number.NaN, backingStorageSize = 0 } = await ask("Runtime.getHeapUsage");
  socket.terminate();
  return (usedSize + backingStorageSize) / 2 ** 20;
}

export async function startInspected(): Promise<InspectedServer> {
  const dir = mkdtempSync(join(tmpdir(), "edgeplane-bench-"));
  const [storesDir, configFile] = [join(dir, "stores"), join(dir, "workerd.capnp")];
  mkdirSync(storesDir);
  const config = renderConfig({
    worker: join(DIST, "worker.js"),
    assetsDir: join(DIST, "assets"),
    storesDir,
    maxHeapMiB: HEAP_MIB,
    sockets: privateSockets(dir),
    serving: issueServerCertificate(createAuthority("bench"), ["127.0.0.1"]),
    options: { allowPrivateAddresses: false },
  });
  writeFileSync(configFile, config.replace("v8Flags = [", '$&"--expose-gc",'));

  const secret = crypto.randomUUID();
  const addresses = ["--socket-addr", "https=127.0.0.1:0", "--inspector-addr", "127.0.0.1:0", "--control-fd", "3"];
  const workerd = spawn(require("workerd").default, ["serve", configFile, "--import-path", "/", ...addresses], {
    env: { ...process.env, EDGEPLANE_SECRET: secret },
    stdio: ["ignore", "ignore", "inherit", "pipe"],
  });
  const exited = once(workerd, "exit");
  // A run that fails must not leave its other server behind.
  process.once("exit", () => workerd.kill("SIGKILL"));
  const ports = await portsOf(workerd.stdio[3] as Readable);
  return {
    root: { url: `https://127.0.0.1:${ports.https}/clusters/root`, token: await signRootToken(secret, Date.now()) },
    pid: workerd.pid ?? 0,
    heapMiB: () => heapMiB(ports.inspector),
    async stop() {
      workerd.kill("SIGKILL");
      await exited;
      rmSync(dir, { recursive: true });
    },
  };
}

/** As its administrator. */
export async function newTenant({ root }: InspectedServer, name: string): Promise<Endpoint> {
  await text(root, "POST", TENANTS, { metadata: { name }, spec: { limits: LIMITS } });
  const { status } = await json<{ status: { token: string } }>(root, "POST", `${TENANTS}/${name}/token`, { spec: {} });
  return { url: root.url.replace(/root$/, name), token: status.token };
}
