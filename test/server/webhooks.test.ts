import { expect, test } from "vitest";
import { describeWebhooks } from "../suites/webhooks.ts";
import { newTenant } from "../support/server.ts";
import { ADMISSION, rule, webhookBench } from "../support/webhooks.ts";

describeWebhooks(newTenant);

test("an oversized answer is a failed call", async () => {
  const { api, maps, register } = await webhookBench(await newTenant());
  await register("validating", { a: { respond: () => ({ warnings: ["w".repeat(6 * 1024 * 1024)] }) } });
  const { status, body } = await api.post(maps, { metadata: { name: "m" } });
  expect([status, body.message]).toEqual([500, expect.stringContaining("is larger than")]);
});

test("a webhook that is too slow is named by its URL, in the words that clients match on", async () => {
  const { api, maps, register } = await webhookBench(await newTenant());
  await register("validating", { slow: { timeoutSeconds: 1, respond: () => new Promise(() => {}) } });
  const { body } = await api.post(maps, { metadata: { name: "m" } });
  expect(body.message).toMatch(/failed to call webhook: Post "https:.*\/slow\?timeout=1s": context deadline exceeded$/);
});

test("a webhook on everything is in force at once, in its tenant alone, and gone at once", async () => {
  const [api, other] = [await newTenant(), await newTenant()];
  const path = `${ADMISSION}/mutatingwebhookconfigurations`;
  const webhook = {
    name: "all.example.com",
    clientConfig: { service: { namespace: "default", name: "unmapped" } },
    admissionReviewVersions: ["v1"],
    sideEffects: "None",
    rules: [rule("*/*", { apiGroups: ["*"], apiVersions: ["*"] })],
  };
  const write = (tenant = api) => tenant.post("/api/v1/namespaces/default/configmaps", { metadata: { name: "m" } });
  await api.create(path, { metadata: { name: "all" }, webhooks: [webhook] });
  expect((await write()).body.message).toContain("no address for service default/unmapped:443");
  expect((await write(other)).status).toBe(201);
  expect((await api.delete(`${path}/all`)).status).toBe(200);
  expect((await write()).status).toBe(201);
});
