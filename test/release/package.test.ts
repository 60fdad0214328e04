import { cpSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { ROOT, run } from "../support/process.ts";
import { serve } from "../support/serve.ts";
import { privateServer, scratchDir } from "../support/server.ts";

/** A user's environment: their own Node, and nothing that `npm run` adds. */
const PATH = process.env.PATH?.split(delimiter)
  .filter((folder) => !folder.includes("node_modules"))
  .join(delimiter);
const env = Object.fromEntries(
  Object.entries({ ...process.env, PATH }).map(([name, value]) => [name, name.startsWith("npm_") ? undefined : value]),
);

async function succeed(cwd: string, program: string, ...args: string[]) {
  const { code, stdout, stderr } = await run(program, args, { cwd, env });
  expect(code, stdout + stderr).toBe(0);
  return stdout;
}

const clone = join(scratchDir(), "edgeplane");
beforeAll(() => succeed(ROOT, "git", "clone", "--quiet", ".", clone).then(() => {}));

test("npm start alone serves a fresh clone, even when started twice at once", async () => {
  const servers = await Promise.all([scratchDir(), scratchDir()].map((dir) => serve(dir, { cwd: clone, env })));
  for (const { api } of servers) expect((await api.get("/api/v1/namespaces/default")).status).toBe(200);
});

async function pack() {
  const destination = scratchDir();
  await succeed(clone, "node", "bin/ensure.mjs", "installed");
  await succeed(clone, "npm", "pack", "--pack-destination", destination);
  return join(destination, String(readdirSync(destination)[0]));
}

test.each([
  ["a tarball", pack],
  ["a git URL", async () => `git+file://${clone}`],
])("installed from %s, the command serves and the libraries import with types", async (_, source) => {
  const project = scratchDir();
  cpSync(join(import.meta.dirname, "consumer"), project, { recursive: true });
  const installed = await run("npm", ["install", "--no-audit", "--no-fund", await source()], { cwd: project, env });
  expect(installed.code, installed.stderr).toBe(0);
  expect(installed.stderr).not.toContain("EBADENGINE");
  expect(existsSync(join(project, "node_modules/.bin/node"))).toBe(false);
  expect(Number.parseInt(await succeed(project, "du", "-sm", "node_modules"), 10)).toBeLessThan(200);
  const home = join(project, "node_modules/edgeplane");
  const links = [...readFileSync(join(home, "README.md"), "utf8").matchAll(/\]\((?!https?:|#)([^)#]+)/g)];
  expect(links.map(([, path]) => path).filter((path) => !existsSync(join(home, path)))).toEqual([]);

  const { api } = await serve(scratchDir(), { command: ["npx", "--no", "edgeplane", "serve"], cwd: project, env });
  expect((await api.get("/openapi/v3/apis/apps/v1")).status).toBe(200);
  expect(await succeed(project, "node_modules/.bin/kubectl-edgeplane", "--help")).toContain("serve");

  await succeed(project, join(ROOT, "node_modules/.bin/tsc"), "--typeRoots", join(ROOT, "node_modules/@types"));
  expect(await succeed(project, "node", "main.js")).toBe("here 0\n");

  const bundle = [
    "worker.js",
    "--bundle",
    "--format=esm",
    "--conditions=workerd",
    "--external:cloudflare:*",
    "--external:node:*",
  ];
  await succeed(project, join(ROOT, "node_modules/.bin/esbuild"), ...bundle, "--outfile=bundle.js");
  await using own = await privateServer({ worker: join(project, "bundle.js") });
  const createWidget = (name: string) =>
    own.api.post("/apis/example.com/v1/widgets", { apiVersion: "example.com/v1", kind: "Widget", metadata: { name } });
  expect(await createWidget("a")).toMatchObject({ status: 201, body: { size: 3 } });
  expect(await createWidget("reserved")).toMatchObject({ status: 403 });
});
