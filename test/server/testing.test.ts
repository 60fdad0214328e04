// What a project's own tests use: `edgeplane/testing`, `edgeplane test` and `--crds`.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, describe, expect, inject, test } from "vitest";
import { startTestServer, type TestServer } from "../../cli/testing.ts";
import { apiextensions, customResource } from "../../client/index.ts";
import { TENANTS } from "../support/identity.ts";
import { EDGEPLANE, edgeplane, ROOT } from "../support/process.ts";
import { rootTenant, scratchDir } from "../support/server.ts";

const WEBSITES = join(ROOT, "examples/operator/crd.yaml");

function crd(kind: string, names = {}) {
  const plural = `${kind.toLowerCase()}s`;
  const versions = [{ name: "v1", served: true, storage: true, schema: { openAPIV3Schema: { type: "object" } } }];
  const spec = { group: "example.com", scope: "Cluster", names: { kind, plural, ...names }, versions };
  const metadata = { name: `${plural}.example.com` };
  return { apiVersion: "apiextensions.k8s.io/v1", kind: "CustomResourceDefinition", metadata, spec };
}

function folderOf(files: Record<string, string | Buffer>) {
  const folder = scratchDir();
  for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content);
  return folder;
}

describe("newTenant", () => {
  let server: TestServer;
  beforeAll(async () => {
    server = await startTestServer();
  });
  afterAll(() => server.stop());

  test("serves the CRDs of objects, files and folders at once", async () => {
    const folder = folderOf({
      "a.yaml": `\uFEFF# two kinds\r\n---\r\n---\r\nkind: Namespace\r\n---\r\n${JSON.stringify(crd("Ant"))}\r\n`,
      "b.JSON": Buffer.from(`\uFEFF${JSON.stringify({ kind: "List", items: [crd("Bee")] })}`, "utf16le"),
      "README.md": "not: [a manifest",
    });
    const { client } = await server.newTenant({ crds: [crd("Cat"), folder, pathToFileURL(WEBSITES)] });
    const cats = customResource({ apiVersion: "example.com/v1", kind: "Cat", plural: "cats", isNamespaced: false });
    expect((await client.resource(cats).create({ metadata: { name: "tom" } })).metadata.uid).toBeDefined();
    const { items } = await client.resource(apiextensions.customResourceDefinitions).list();
    expect(items.map(({ spec }) => spec.names.kind)).toEqual(["Ant", "Bee", "Cat", "Website"]);
  });

  test.each([
    [() => ({ simulaton: { nodes: 1 } }), /unknown field \W+spec.simulaton/],
    [() => ({ simulation: { nodes: 1, controlers: false } }), /unknown field \W+spec.simulation.controlers/],
    [() => ({ crd: WEBSITES }), /unknown field \W+spec.crd/],
    [() => ({ crds: join(scratchDir(), "absent.yaml") }), /no such file.*absent.yaml/],
    [() => ({ crds: folderOf({ "a.yaml": "kind: Pod" }) }), /holds no CustomResourceDefinition/],
    [() => ({ crds: folderOf({ "broken.yaml": "a: [" }) }), /broken.yaml: /],
    [() => ({ crds: crd("Ant", { shortName: "a" }) }), /ants.example.com: .*unknown field "spec.names.shortName"/],
    [() => ({ crds: [crd("Ant"), crd("Bee", { singular: "ant" })] }), /bees.example.com: .*already in use/],
  ])("refuses %s", async (options, message) => {
    await expect(server.newTenant(options())).rejects.toThrow(message);
  });
});

describe("edgeplane test", () => {
  test("gives a command a tenant and the means to make more, passes on its exit code, and erases the server", async () => {
    const script = `edgeplane types | grep -c "type Website " && edgeplane tenant create more > /dev/null &&
      edgeplane tenant list -o name | grep more; echo $USE_EXISTING_CLUSTER $0; echo $KUBECONFIG; exit 7`;
    const { code, stdout, stderr } = await edgeplane(["test", "--crds", WEBSITES, "--", "sh", "-c", script, "--help"]);
    const lines = stdout.trim().split("\n");
    expect([code, ...lines.slice(0, 3)], stderr).toEqual([7, "1", "more", "true --help"]);
    expect(existsSync(join(lines[3], "../.."))).toBe(false);
  });

  test("a signal ends the command, and the server after it", async () => {
    const command = ["sh", "-c", "echo $KUBECONFIG; exec sleep 600"];
    const child = spawn(process.execPath, [EDGEPLANE, "test", "--", ...command]);
    const kubeconfig = String((await once(child.stdout, "data"))[0]).trim();
    expect(readFileSync(kubeconfig, "utf8")).toContain("/clusters/test-");
    child.kill("SIGTERM");
    expect([(await once(child, "exit"))[0], existsSync(kubeconfig)]).toEqual([143, false]);
  });

  test.each([
    [["go", "test"], 2, 'put it after "--"'],
    [["--", "no-such-program"], 1, 'cannot run "no-such-program"'],
  ])("%j fails with its cause", async (args, code, message) => {
    expect(await edgeplane(["test", ...args])).toMatchObject({ code, stderr: expect.stringContaining(message) });
  });
});

test("tenant create leaves no tenant behind if one of its --crds is refused", async () => {
  const create = (path: string) =>
    edgeplane(["tenant", "create", "furnished", "--crds", path, "--kubeconfig", inject("server").kubeconfig]);
  const refused = await create(folderOf({ "a.json": JSON.stringify(crd("Ant", { plural: "other" })) }));
  expect(refused).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("cannot install the CRD ants.example.com"),
  });
  await rootTenant().until(`${TENANTS}/furnished`, ({ status }) => status === 404);
  const kubeconfig = join(folderOf({ kubeconfig: (await create(WEBSITES)).stdout }), "kubeconfig");
  expect((await edgeplane(["types", "--kubeconfig", kubeconfig])).stdout).toContain("type Website ");
});
