import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { TestProject } from "vitest/node";
import { ensureBuilt } from "../../../bin/checkout.mjs";
import { startCluster, THREE } from "./cluster.ts";
import { startRelay } from "./relay.ts";
import { type BucketEnv, startSeaweed } from "./seaweed.ts";

declare module "vitest" {
  interface ProvidedContext {
    bucket: BucketEnv;
  }
}

/** The shared server of these tests is three instances behind a load balancer. */
export default async function setup(project: TestProject): Promise<() => Promise<void>> {
  await ensureBuilt();
  const dataDir = mkdtempSync(join(tmpdir(), "edgeplane-cluster-"));
  const seaweed = await startSeaweed(join(dataDir, "bucket"));
  const cluster = await startCluster(dataDir, seaweed.env, THREE).catch(async (error: unknown) => {
    await seaweed.stop();
    throw error;
  });
  const balancer = await startRelay(cluster.instances.map(({ machine }) => machine.port));
  const url = `https://127.0.0.1:${balancer.port}`;
  const [first] = cluster.instances;
  const { name, token, ca } = first.context("root");
  project.provide("bucket", seaweed.env);
  project.provide("server", {
    url,
    dataDir,
    kubeconfig: first.kubeconfig,
    root: { name, token, ca, url: `${url}/clusters/root` },
  });
  return async () => {
    balancer[Symbol.dispose]();
    await cluster[Symbol.asyncDispose]();
    await seaweed.stop();
    rmSync(dataDir, { recursive: true });
  };
}
