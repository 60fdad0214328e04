// Other projects' charts, which are not part of this one. CHARTS_DIR holds a folder for each, with its dependencies.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { commandLine } from "../support/command-line.ts";
import { kubeconfigOf } from "../support/server.ts";
import { isReady, simulated, when } from "../support/simulation.ts";
import { PODS } from "../support/workloads.ts";

const folder = process.env.CHARTS_DIR ?? "";

test.skipIf(!folder).each(folder ? readdirSync(folder) : ["a real chart"])(
  "%s installs with --wait, lets a node drain, upgrades and uninstalls (CHARTS_DIR)",
  async (chart) => {
    const api = await simulated(3);
    const [helm, kubectl] = ["helm", "kubectl"].map((name) => commandLine(name, kubeconfigOf(api)));
    await helm(`install real ${join(folder, chart)} --wait --timeout=60s`);
    const moving = async () =>
      (await api.get(PODS)).body.items.filter(({ metadata }) => metadata.ownerReferences?.[0].kind !== "DaemonSet");
    const before = await moving();
    const { nodeName } = before[0].spec;
    await kubectl(`drain ${nodeName} --ignore-daemonsets --delete-emptydir-data --timeout=90s`);
    await expect.poll(async () => (await moving()).filter(isReady).length, { timeout: 30_000 }).toBe(before.length);
    expect((await moving()).map(({ spec }) => spec.nodeName)).not.toContain(nodeName);
    await helm(`upgrade real ${join(folder, chart)} --wait --timeout=60s`);
    await helm("uninstall real --wait --timeout=60s");
    await when(api, PODS, ({ items }) => items.length === 0);
  },
);
