import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { load } from "js-yaml";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { apiextensions, apps, coordination, core } from "../../client/index.ts";
import { connect } from "../../client/node/index.ts";
import { websites } from "../../examples/operator/generated/types.ts";
import { edgeplane, ROOT } from "../support/process.ts";
import { eventually, newNamespace } from "./client.ts";

export type Cluster = {
  kubeconfig: string;
  /** Stops the server, and starts it again on the same data and port. */
  restart(): Promise<void>;
  /** Returns once the history before this revision is gone. */
  compact(revision: string): Promise<void>;
};

const EXAMPLE = join(ROOT, "examples/operator");

/** The example operator, as a process of its own. */
export function describeOperator(clusterOf: () => Cluster): void {
  const client = () => connect({ kubeconfig: clusterOf().kubeconfig });

  async function setUp() {
    const namespace = await newNamespace(client());
    const sites = client().resource(websites, namespace);
    const maps = client().resource(core.configMaps, namespace);
    const directory = async () => (await maps.get("website-directory")).data ?? {};
    const leader = async () =>
      (await client().resource(coordination.leases, namespace).get("website-controller")).spec.holderIdentity;

    function start(leaseSeconds = 600) {
      const env = { KUBECONFIG: clusterOf().kubeconfig, WATCH_NAMESPACE: namespace, LEASE_SECONDS: `${leaseSeconds}` };
      const child = spawn(process.execPath, [join(EXAMPLE, "operator.ts")], { env });
      onTestFinished(() => void child.kill("SIGKILL"));
      const log: string[] = [];
      child.stderr.on("data", (chunk) => log.push(String(chunk)));
      return { child, log };
    }

    const write = (name: string, html: string) => sites.apply({ metadata: { name }, spec: { html } });
    const expectPublished = (name: string, html: string) =>
      eventually(async () => {
        expect((await maps.get(name)).data).toEqual({ "index.html": html });
        const { metadata, status } = await sites.get(name);
        expect(status?.observedGeneration).toBe(metadata.generation);
      });
    const publish = (name: string, html: string) => write(name, html).then(() => expectPublished(name, html));
    return { namespace, sites, maps, directory, leader, start, write, expectPublished, publish };
  }

  describe("the example operator", () => {
    beforeAll(async () => {
      const definition = load(readFileSync(join(EXAMPLE, "crd.yaml"), "utf8")) as object;
      await client().resource(apiextensions.customResourceDefinitions).apply(definition);
      await eventually(() => client().resource(websites).list());
    });

    test("has the types that `edgeplane types` writes from the server", async () => {
      const { stdout } = await edgeplane(["types", "examples.edgeplane.dev", "--kubeconfig", clusterOf().kubeconfig]);
      expect(stdout).toBe(readFileSync(join(EXAMPLE, "generated/types.ts"), "utf8"));
    });

    test("takes a Website from creation to deletion", async () => {
      const { namespace, sites, maps, directory, leader, start, publish } = await setUp();
      const deployments = client().resource(apps.deployments, namespace);
      const { child } = start();
      await publish("home", "one");
      expect(await directory()).toEqual({ home: "Pending" });

      await deployments.mergePatch("home", { status: { replicas: 1, readyReplicas: 1 } }, { subresource: "status" });
      await eventually(async () => expect((await sites.get("home")).status?.phase).toBe("Ready"));

      await sites.delete("home");
      await eventually(async () => {
        const left = await Promise.all([sites, maps, deployments].map((each) => each.getOrUndefined("home")));
        expect(left).toEqual([undefined, undefined, undefined]);
      });
      expect(await directory()).toEqual({});
      const { items } = await client().resource(core.events, namespace).list();
      expect(items.map(({ reason }) => reason).sort()).toEqual(["Published", "Withdrawn"]);

      child.kill("SIGTERM");
      expect(await once(child, "exit")).toEqual([0, null]);
      expect(await leader()).toBeUndefined();
    });

    test("survives the loss of its leader", async () => {
      const { leader, start, publish } = await setUp();
      const first = start(4);
      await publish("home", "one");
      const before = await leader();
      start(4);
      first.child.kill("SIGKILL");
      await publish("home", "two");
      expect(await leader()).not.toBe(before);
    });

    test("survives a restart of the server", async () => {
      const { start, publish } = await setUp();
      start();
      await publish("home", "one");
      await clusterOf().restart();
      await publish("home", "two");
    });

    test("survives a compaction, and acts on what it missed", async () => {
      const { sites, directory, start, write, expectPublished, publish } = await setUp();
      const { child, log } = start();
      await publish("home", "one");
      await publish("old", "one");
      // Frozen and disconnected, it misses changes whose history is then dropped.
      child.kill("SIGSTOP");
      await clusterOf().restart();
      await sites.delete("old");
      await write("home", "two");
      await clusterOf().compact((await write("new", "one")).metadata.resourceVersion ?? "");
      child.kill("SIGCONT");

      await expectPublished("home", "two");
      await expectPublished("new", "one");
      await eventually(async () => expect(Object.keys(await directory())).toEqual(["home", "new"]));
      expect(log.join("")).toContain("code: 410");
    });
  });
}
