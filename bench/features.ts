// The features that kube-apiserver does not have, through the command and the console, at two sizes.

import { execFile, execFileSync } from "node:child_process";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { chromium } from "playwright-core";
import { type Endpoint, inParallel, json, text } from "./http.ts";
import { configMap } from "./objects.ts";
import { start } from "./servers.ts";

type Stage = { readonly name: string; readonly tenant: Endpoint; readonly size: number };

const SIZES = [200, 20_000];
const TENANTS = "/apis/tenancy.edgeplane.dev/v1/tenants";
const NAMESPACE = "/api/v1/namespaces/filled";
const MAPS = `${NAMESPACE}/configmaps`;

const server = await start("edgeplane");
const { root = server.admin } = server;
const browser = await chromium.launch({
  executablePath: execFileSync("which", ["chromium"], { encoding: "utf8" }).trim(),
  args: ["--ignore-certificate-errors"],
});
const snapshot = join(dirname(server.kubeconfig), "snapshot");

function edgeplane(line: string): Promise<unknown> {
  const args = [
    join(import.meta.dirname, "../bin/edgeplane.mjs"),
    ...line.split(" "),
    "--kubeconfig",
    server.kubeconfig,
  ];
  return promisify(execFile)(process.execPath, args);
}

async function enter(name: string): Promise<Endpoint> {
  const { status } = await json<{ status: { token: string } }>(root, "POST", `${TENANTS}/${name}/token`, { spec: {} });
  return { url: root.url.replace(/root$/, name), token: status.token };
}

/** Its text is random, since a snapshot is compressed. One ConfigMap owns all others. */
async function filled(size: number): Promise<Stage> {
  const name = `of-${size}`;
  await text(root, "POST", TENANTS, { metadata: { name }, spec: { limits: { requestsPerSecond: 100_000 } } });
  const tenant = await enter(name);
  await text(tenant, "POST", "/api/v1/namespaces", { metadata: { name: "filled" } });
  const { metadata } = await json<{ metadata: { uid: string } }>(tenant, "POST", MAPS, configMap("owner"));
  const ownerReferences = [{ apiVersion: "v1", kind: "ConfigMap", name: "owner", uid: metadata.uid }];
  await inParallel(size, 32, (i) => {
    const data = { text: Array.from({ length: 25 }, () => crypto.randomUUID()).join("") };
    return text(tenant, "POST", MAPS, { metadata: { name: `c${i}`, ownerReferences }, data });
  });
  return { name, tenant, size };
}

async function emptiedBy(tenant: Endpoint, path: string): Promise<void> {
  await text(tenant, "DELETE", path);
  while ((await json<{ items: unknown[] }>(tenant, "GET", `${MAPS}?limit=1`)).items.length) await sleep(10);
}

async function browse({ name, tenant }: Stage): Promise<void> {
  const page = await browser.newPage();
  await page.goto(`${new URL(tenant.url).origin}/console/${name}/browse/configmaps`);
  await page.getByLabel("Token").fill(tenant.token);
  await page.getByRole("button", { name: "Sign in" }).click();
  await page.getByRole("gridcell", { name: "c0", exact: true }).waitFor();
  await page.close();
}

/** In running order. */
const FEATURES: Readonly<Record<string, (stage: Stage) => Promise<unknown>>> = {
  "`edgeplane tenant create`": ({ name }) => edgeplane(`tenant create ${name}-new`),
  "`edgeplane usage`": () => edgeplane("usage"),
  "A search of the audit trail that finds nothing": ({ tenant }) => text(tenant, "GET", "/audit?verb=patch"),
  "The console, from its first load to the list": browse,
  "`edgeplane backup`": ({ name }) => edgeplane(`backup ${name} ${snapshot}`),
  "`edgeplane restore`": ({ name }) => edgeplane(`restore ${name}-new ${snapshot}`),
  "`edgeplane tenant clone`": ({ name }) => edgeplane(`tenant clone ${name} ${name}-clone`),
  "Garbage collection of all": ({ tenant }) => emptiedBy(tenant, `${MAPS}/owner`),
  "Deleting their namespace": async ({ name }) => emptiedBy(await enter(`${name}-clone`), NAMESPACE),
  "`edgeplane tenant delete`": ({ name }) => edgeplane(`tenant delete ${name}-new`),
};

try {
  const rows = Object.keys(FEATURES).map((feature) => [feature]);
  for (const size of SIZES) {
    const stage = await filled(size);
    for (const [row, use] of Object.values(FEATURES).entries()) {
      const began = performance.now();
      await use(stage);
      rows[row]?.push(Math.round(performance.now() - began).toLocaleString("en"));
    }
  }
  const header = ["Milliseconds", ...SIZES.map((size) => `${size.toLocaleString("en")} objects of 1 KB`)];
  for (const cells of [header, ["---", ...SIZES.map(() => "--:")], ...rows]) console.log(`| ${cells.join(" | ")} |`);
} finally {
  await browser.close();
  await server.stop();
}
