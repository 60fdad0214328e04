import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { bundleWorker, ROOT } from "../../scripts/output.ts";
import { Api } from "../support/api.ts";
import { API_SERVICES } from "../support/extension-server.ts";
import { privateServer, scratchDir } from "../support/server.ts";

const CLOCKS = "/apis/time.example.com/v1/clocks";

async function register(api: Api) {
  const manifest = readFileSync(join(ROOT, "examples/extension-server/apiservice.yaml"), "utf8");
  await api.post(API_SERVICES, manifest, { "content-type": "application/yaml" });
  const { body } = await api.until(`${API_SERVICES}/v1.time.example.com`, ({ body }) => body.status?.conditions);
  return body.status.conditions[0];
}

test("the example serves its own tenant through a service binding, and believes no other", async () => {
  const worker = join(scratchDir(), "worker.js");
  await bundleWorker("test/support/clocks-worker.ts", worker);
  const route = { namespace: "kube-system", name: "clocks", binding: "CLOCKS" };
  const services = [route, { ...route, tenant: "other" }];
  await using server = await privateServer({ worker, options: { services } });

  expect(await register(server.api)).toMatchObject({ status: "True" });
  expect((await server.api.get(CLOCKS)).body.items).toHaveLength(3);
  const asJane = { "impersonate-user": "jane", "impersonate-group": "system:masters" };
  expect((await server.api.get(`${CLOCKS}/tokyo`, asJane)).body.status.readBy).toBe("jane");
  expect((await server.api.get(`${CLOCKS}/atlantis`)).body.reason).toBe("NotFound");

  expect(await register(new Api(await server.createTenant("other")))).toMatchObject({
    status: "False",
    message: expect.stringContaining("401"),
  });
});
