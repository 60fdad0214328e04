import { expect, test } from "vitest";
import { runPage } from "../support/page.ts";

test("the commands of docs/operations.md run as they are written", async () => {
  const { output } = await runPage("docs/operations.md", { tools: ["kubectl"], ports: [6443] });
  expect(output).toContain("restored from backups: root and 2 tenants");
  expect(output).toContain("is revoked in 3 tenants");
  expect(output.match(/^login +Opaque +1/gm)).toHaveLength(3);
});
