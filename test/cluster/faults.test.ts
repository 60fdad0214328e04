import { join } from "node:path";
import { expect, test } from "vitest";
import { run } from "../support/process.ts";

test("every promise holds while instances are killed, erased, frozen, cut off and restarted", async () => {
  const { code, stdout, stderr } = await run(process.execPath, [join(import.meta.dirname, "faults/main.ts")]);
  expect(code, stdout + stderr).toBe(0);
  expect(stdout).toContain("Every promise held.");
});
