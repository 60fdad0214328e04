// What a release has written, every later one must open. If this fails, add a migration: never rewrite the fixture.
import { cpSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { Api } from "../support/api.ts";
import { untilGone } from "../support/objects.ts";
import { edgeplane, ROOT } from "../support/process.ts";
import { contentsOf, exerciseSample, SAMPLE_SPEC } from "../support/sample-tenant.ts";
import { kubeconfigOf, newTenant, privateServer, rootTenant, scratchDir } from "../support/server.ts";

const FIXTURES = join(ROOT, "test/fixtures");

describe.each(readdirSync(FIXTURES).filter((name) => name.startsWith("format-")))("%s", (format) => {
  async function expectSample(api: Api): Promise<void> {
    // A later release may add defaults.
    expect(await contentsOf(api)).toMatchObject(
      JSON.parse(readFileSync(join(FIXTURES, format, "contents.json"), "utf8")),
    );
    await exerciseSample(api);
  }

  test("the data folder is served, and its pending work gets done", async () => {
    const dataDir = scratchDir();
    cpSync(join(FIXTURES, format, "data"), dataDir, { recursive: true });
    await using server = await privateServer({ dataDir });
    const request = "/apis/tenancy.edgeplane.dev/v1/tenants/sample/token";
    const { token } = (await new Api(server.root).create(request, { spec: {} })).status;
    await expectSample(new Api({ ...server.root, name: "sample", url: `${server.url}/clusters/sample`, token }));
    await expectSample(server.api);
    // Its job is of the older kind, and has long been due.
    if (format === "format-1") await untilGone(server.api, "/api/v1/namespaces/shop/events/made");
  });

  test("the snapshot is restored", async () => {
    const api = await newTenant(SAMPLE_SPEC);
    const file = join(FIXTURES, format, "sample.snapshot");
    const outcome = await edgeplane(["restore", api.name, file, "--kubeconfig", kubeconfigOf(rootTenant())]);
    expect(outcome).toMatchObject({ code: 0, stderr: "" });
    await expectSample(api);
  });
});
