import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { WRANGLER_ENV } from "../../scripts/wrangler-dev.ts";
import { runPage } from "../support/page.ts";
import { edgeplane, ROOT } from "../support/process.ts";
import { scratchDir } from "../support/server.ts";

const read = (path: string) => readFileSync(join(ROOT, path), "utf8");

test("the guide to a hosted service works as it is written", async () => {
  const cwd = scratchDir();
  for (const name of ["bin", "dist", "examples", "node_modules"]) symlinkSync(join(ROOT, name), join(cwd, name));
  const env = Object.fromEntries(Object.entries(WRANGLER_ENV).filter(([name, value]) => value !== process.env[name]));
  const { output } = await runPage("docs/saas.md", { cwd, env, tools: ["kubectl"], ports: [6443] });

  const [, shown = ""] = /^```\n(NAME.*?)\n```$/ms.exec(read("docs/saas.md")) ?? [];
  expect(shown).toContain("orders");
  expect(output).toContain(shown);
  expect(output).toMatch(/Username +oidc:system:serviceaccount:default:customer/);
  expect(output).toMatch(/^acme +[1-9]\d* /m);
  expect(output).toMatch(/^acme,[-\da-f]{36},[-\d]{10},[1-9]\d*,/m);
  expect(output.match(/Total Upload/g)).toHaveLength(2);
});

test("the example is short, its types are current, and its server has every setting of the real one", async () => {
  expect(read("examples/saas/worker.ts").split("\n").length).toBeLessThan(50);
  const { stdout } = await edgeplane(["types", "-f", join(ROOT, "examples/saas/crd.yaml")]);
  expect(read("examples/saas/generated/types.ts")).toBe(stdout);
  const settings = read("wrangler.toml")
    .replace(/\[build\].*?\n\n/s, "")
    .replaceAll('"dist/', '"../../dist/')
    .split("\n")
    .filter((line) => !line.startsWith("#"));
  expect(read("examples/saas/edgeplane.toml").split("\n")).toEqual(expect.arrayContaining(settings));
});
