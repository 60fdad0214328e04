// What is measured on a server that has only just started.
import { execFile } from "node:child_process";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { inParallel, json, text } from "../http.ts";
import { cpuMs, residentMiB } from "../processes.ts";
import type { Measure, Sample } from "../scenario.ts";
import { type Server, toolOf } from "../servers.ts";

export interface FreshScenario extends Measure {
  run(server: Server): Promise<Sample>;
}

const TENANTS = "/apis/tenancy.edgeplane.dev/v1/tenants";
const NEW_TENANTS = 300;

async function applyAll(server: Server, folder: string): Promise<Sample> {
  const kubectl = toolOf("kubectl");
  const flags = ["--kubeconfig", server.kubeconfig, "--cache-dir", join(dirname(server.kubeconfig), "kubectl-cache")];
  const run = (...args: string[]): Promise<unknown> =>
    promisify(execFile)(kubectl, [...flags, ...args], { maxBuffer: 1 << 26 });
  const apply = (file: string): Promise<unknown> => run("apply", "--server-side", "-f", join(folder, file));
  const [began, before] = [performance.now(), cpuMs(server.pids)];
  await apply("00-crds.yaml");
  await apply("05-namespaces.yaml");
  // As kube-prometheus says to: kube-apiserver serves a CRD only some time after it is created.
  await run("wait", "--for", "condition=Established", "--all", "customresourcedefinitions");
  await apply("10-install.yaml");
  return { value: performance.now() - began, cpuMs: cpuMs(server.pids) - before };
}

/** Each tenant is created, gets its administrator's token, and answers a request. For kube-apiserver, that is a start. */
async function newTenants({ root, startMs, pids }: Server): Promise<Sample> {
  if (!root) return { value: 1000 / startMs };
  const [began, before] = [performance.now(), cpuMs(pids)];
  await inParallel(NEW_TENANTS, 8, async (i) => {
    await text(root, "POST", TENANTS, { metadata: { name: `t${i}` } });
    const { status } = await json<{ status: { token: string } }>(root, "POST", `${TENANTS}/t${i}/token`, { spec: {} });
    await text(
      { url: root.url.replace(/root$/, `t${i}`), token: status.token },
      "GET",
      "/api/v1/namespaces/default/configmaps",
    );
  });
  return { value: NEW_TENANTS / ((performance.now() - began) / 1000), cpuMs: (cpuMs(pids) - before) / NEW_TENANTS };
}

const manifests = process.env.MANIFESTS_DIR;

/** In running order: each finds the server as the ones before have left it. */
export const freshScenarios: FreshScenario[] = [
  { name: "Start to ready", unit: "ms", target: 5, run: async ({ startMs }) => ({ value: startMs }) },
  {
    name: "Idle memory",
    unit: "MiB",
    target: 2,
    run: ({ pids }) => sleep(3000).then(() => ({ value: residentMiB(pids) })),
  },
  {
    name: "Idle memory that is not the programs' shared code",
    unit: "MiB",
    target: 2,
    run: async ({ pids }) => ({ value: residentMiB(pids, "RssAnon") }),
  },
  ...(manifests
    ? [
        {
          name: "`kubectl apply` of kube-prometheus",
          unit: "ms",
          target: 2,
          run: (server: Server) => applyAll(server, join(manifests, "kube-prometheus")),
        } as const,
      ]
    : []),
  { name: "New tenants", unit: "/s", target: 100, run: newTenants },
];
