import { expect, test } from "vitest";
import { backendOf } from "../../../worker/config/api-services.ts";
import { V2_SHARE } from "../../../worker/endpoints/aggregation/openapi-v2.ts";

test("a document whose shared parameters multiply it is refused", async () => {
  const backend = backendOf({ group: "a.b", version: "v1", groupPriorityMinimum: 1, versionPriority: 1 });
  const document = (uses: number) => ({
    parameters: { p: { name: "p", in: "query", type: "string", description: "x".repeat(100_000) } },
    paths: { "/apis/a.b/v1/": { parameters: Array(uses).fill({ $ref: "#/parameters/p" }) } },
  });
  expect((await V2_SHARE.extract(document(2), backend)).paths).toHaveLength(1);
  await expect(V2_SHARE.extract(document(200), backend)).rejects.toThrow("shared parameters");
});
