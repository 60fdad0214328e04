import { type ChildProcess, spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { rmSync } from "node:fs";
import { join } from "node:path";
import type { TenantAccess } from "../../../cli/serve/kubeconfig.ts";
import { loadContext } from "../../../client/node/index.ts";
import { Api } from "../../support/api.ts";
import { EDGEPLANE } from "../../support/process.ts";

export interface Machine {
  readonly dataDir: string;
  readonly bucket: string;
  readonly host: string;
  readonly port: number;
  readonly clusterAddress: string;
  readonly env: NodeJS.ProcessEnv;
  /** Runs the command on this machine, such as in its network namespace. */
  readonly prefix?: readonly string[];
  readonly flags?: readonly string[];
}

/** `edgeplane serve --bucket`, as an operator runs it. Emits "fenced" when its workerd has died under it. */
export class Instance extends EventEmitter {
  machine: Machine;
  output = "";
  #child: ChildProcess | undefined;
  #gone: Promise<number | string> = Promise.resolve(0);

  constructor(machine: Machine) {
    super();
    this.machine = machine;
  }

  get url(): string {
    return `https://${this.machine.host}:${this.machine.port}`;
  }

  get kubeconfig(): string {
    return join(this.machine.dataDir, "kubeconfig");
  }

  get pid(): number | undefined {
    return this.#child?.pid;
  }

  /** Rejects with what it printed, if it ends instead. */
  async start(): Promise<void> {
    const { dataDir, bucket, host, port, clusterAddress, env, prefix = [], flags = [] } = this.machine;
    const [program = "", ...args] = [
      ...[...prefix, process.execPath, EDGEPLANE, "serve", "--bucket", bucket, "--cluster-address", clusterAddress],
      ...["--data-dir", dataDir, "--bind-address", host, "--secure-port", String(port), ...flags],
    ];
    const child = spawn(program, args, {
      env: { PATH: process.env.PATH, ...env },
      detached: true,
      stdio: ["ignore", "ignore", "pipe"],
    });
    const kill = (): void => this.signal("SIGKILL");
    process.once("exit", kill);
    this.#child = child;
    this.#gone = once(child, "close").then(([code, signal]) => {
      process.off("exit", kill);
      this.#child = undefined;
      return code ?? signal;
    });
    const from = this.output.length;
    await new Promise((resolve, reject) => {
      child.stderr.on("data", (chunk) => {
        this.output += chunk;
        if (chunk.includes("export KUBECONFIG=")) resolve(undefined);
        if (chunk.includes("workerd ended")) this.emit("fenced");
      });
      void this.#gone.then(() => reject(new Error(this.output.slice(from))));
    });
  }

  /** To the launcher and workerd alike. */
  signal(signal: NodeJS.Signals): void {
    const { pid, exitCode, signalCode } = this.#child ?? {};
    if (pid && exitCode === null && signalCode === null) process.kill(-pid, signal);
  }

  /** Returns the exit code. */
  stop(signal: NodeJS.Signals = "SIGTERM"): Promise<number | string> {
    this.signal(signal);
    return this.#gone;
  }

  eraseDisk(): void {
    rmSync(this.machine.dataDir, { recursive: true });
  }

  /** As this instance's own kubeconfig has it. */
  context(context: "default" | "root"): Api {
    const { name, cluster, user } = loadContext({ kubeconfig: this.kubeconfig, context });
    return new Api({
      name,
      url: cluster.server,
      token: user.token ?? "",
      ca: atob(cluster["certificate-authority-data"] ?? ""),
    });
  }

  /** The same tenant, token and CA, through this instance. */
  reach(tenant: TenantAccess): Api {
    return new Api({ ...tenant, url: this.url + new URL(tenant.url).pathname });
  }

  /** Its stores start on this instance, which is the first to call them. */
  async newTenant(name: string): Promise<Api> {
    const root = this.context("root");
    const tenants = "/apis/tenancy.edgeplane.dev/v1/tenants";
    const limits = { objects: 1e8, bytes: 2 ** 40, watches: 1e6, requestsPerSecond: 1e6 };
    await root.create(tenants, { metadata: { name }, spec: { limits } });
    const { status } = await root.create(`${tenants}/${name}/token`, { spec: { expirationSeconds: 86_400 } });
    return new Api({ name, token: status.token, ca: root.ca, url: `${this.url}/clusters/${name}` });
  }
}
