import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { freePort } from "../../test/support/ports.ts";
import { type Endpoint, text } from "../http.ts";
import { REFERENCE } from "../servers.ts";
import type { Trio } from "./trio.ts";

type Machine = { name: string; client: string; peer: string; port: number; admin: Endpoint; processes: ChildProcess[] };

const TOKEN = "admin-token";
const READY_TIMEOUT_MS = 120_000;

async function newMachine(name: string): Promise<Machine> {
  const [client, peer, port] = [await freePort(), await freePort(), await freePort()];
  const admin = { url: `https://127.0.0.1:${port}`, token: TOKEN };
  return { name, port, admin, client: `http://127.0.0.1:${client}`, peer: `http://127.0.0.1:${peer}`, processes: [] };
}

function etcdFlags({ name, client, peer }: Machine, all: readonly Machine[]): string[] {
  return [
    ...[`--name=${name}`, `--data-dir=${name}`, `--listen-client-urls=${client}`, `--advertise-client-urls=${client}`],
    ...[`--listen-peer-urls=${peer}`, `--initial-advertise-peer-urls=${peer}`],
    `--initial-cluster=${all.map((one) => `${one.name}=${one.peer}`)}`,
  ];
}

/** Each talks to the etcd member on its own machine, as kubeadm sets it up. */
function apiserverFlags({ name, client, port }: Machine): string[] {
  return [
    ...[`--etcd-servers=${client}`, `--secure-port=${port}`, `--cert-dir=${name}-certs`, "--bind-address=127.0.0.1"],
    ...["--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.96.0.0/16"],
    ...["--token-auth-file=tokens.csv", "--authorization-mode=RBAC", "--feature-gates=WatchList=false"],
    ...["--service-account-key-file=sa.key", "--service-account-signing-key-file=sa.key"],
    "--service-account-issuer=https://kubernetes.default.svc",
  ];
}

async function leadsEtcd({ client }: Machine): Promise<boolean> {
  return /^etcd_server_is_leader 1$/m.test(await (await fetch(`${client}/metrics`)).text());
}

export async function startKubernetes(dir: string): Promise<Trio> {
  const bin = execFileSync(REFERENCE, ["tools"], { encoding: "utf8" }).trim();
  const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  writeFileSync(join(dir, "sa.key"), privateKey.export({ type: "pkcs1", format: "pem" }));
  writeFileSync(join(dir, "tokens.csv"), `${TOKEN},admin,admin,system:masters\n`);
  const machines = await Promise.all(["a", "b", "c"].map(newMachine));
  const run = (program: string, flags: string[]): ChildProcess =>
    spawn(join(bin, program), flags, { cwd: dir, stdio: "ignore" });
  for (const one of machines)
    one.processes.push(run("etcd", etcdFlags(one, machines)), run("kube-apiserver", apiserverFlags(one)));
  const all = machines.flatMap(({ processes }) => processes);
  const ended = Promise.all(all.map((child) => once(child, "exit")));
  function kill(processes: readonly ChildProcess[]): void {
    for (const child of processes) child.kill("SIGKILL");
  }
  process.once("exit", () => kill(all));

  const deadline = Date.now() + READY_TIMEOUT_MS;
  for (const { admin } of machines) {
    while (!(await text(admin, "GET", "/readyz").catch(() => ""))) {
      if (Date.now() > deadline) throw new Error("kube-apiserver did not become ready");
      await sleep(200);
    }
  }
  return {
    side: "kube-apiserver",
    admins: machines.map(({ admin }) => admin),
    pids: () => all.map(({ pid = 0 }) => pid),
    async victim() {
      const leads = await Promise.all(machines.map(leadsEtcd));
      const [leader, follower] = [machines[leads.indexOf(true)], machines[leads.indexOf(false)]];
      if (!leader || !follower) throw new Error("etcd has no leader");
      return { kill: () => kill(leader.processes), affected: follower.admin };
    },
    async stop() {
      kill(all);
      await ended;
    },
  };
}
