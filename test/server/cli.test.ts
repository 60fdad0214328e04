import { statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, inject, test } from "vitest";
import { connect, loadContext } from "../../client/node/index.ts";
import { AUTHN, TENANTS, whoIs } from "../support/identity.ts";
import { edgeplane, ROOT, run } from "../support/process.ts";
import { kubeconfigOf, newTenant, rootTenant, scratchDir } from "../support/server.ts";

const { kubeconfig, dataDir, url } = inject("server");
const cli = (line: string, file = kubeconfig, stdin = "") =>
  edgeplane(line.split(" "), { env: { KUBECONFIG: file }, stdin });

function saved(text: string): string {
  const file = join(scratchDir(), "file");
  writeFileSync(file, text);
  return file;
}

async function userOf(file: string) {
  const review = connect({ kubeconfig: file }).request(`${AUTHN}/selfsubjectreviews`, { method: "POST", body: {} });
  return (await review).status.userInfo;
}

test("tenant create prints a kubeconfig and nothing else, though the current context is not root", async () => {
  const args = ["run", "-s", "edgeplane", "--", "tenant", "create", "007", "--kubeconfig", kubeconfig];
  const { code, stdout, stderr } = await run("npm", args, { cwd: ROOT });
  expect([code, stderr]).toEqual([0, ""]);
  expect(loadContext({ kubeconfig: saved(stdout) })).toMatchObject({
    name: "007",
    cluster: { server: `${url}/clusters/007` },
  });
  expect((await userOf(saved(stdout))).groups).toContain("system:masters");
});

test("tenants are created with a spec, listed and deleted", async () => {
  const created = await cli("tenant create shop -o json --ttl 1h30m --limit watches=5 --own-store shop.example");
  expect(JSON.parse(created.stdout)["current-context"]).toBe("shop");
  const { spec } = (await rootTenant().get(`${TENANTS}/shop`)).body;
  expect(spec).toMatchObject({ limits: { watches: 5, objects: 200_000 }, ownStores: ["shop.example"] });
  expect((await cli("tenant list")).stdout).toMatch(
    /^NAME +STATUS +HOSTNAME +EXPIRES +AGE\n.*^shop +Active +<none> +\d\dm /ms,
  );
  expect(JSON.parse((await cli("tenant --context root list -o json")).stdout).kind).toBe("TenantList");
  expect(await userOf(saved((await cli("kubeconfig shop")).stdout))).toHaveProperty("username", "admin");
  expect((await cli("tenant delete shop")).stdout).toBe('tenant "shop" deleted\n');
  expect((await cli("tenant delete shop --ignore-not-found")).code).toBe(0);
});

test.each([
  ["tenant", 2, "an action is missing"],
  ["tenant create", 2, "name is missing"],
  ["tenant create a -o xml", 2, "--output"],
  ["tenant create a --ttl soon", 2, "--ttl"],
  ["tenant create a --limit pods=1", 1, "spec.limits.pods"],
  ["tenant create default", 5, "already exists"],
  ["tenant delete missing", 4, "not found"],
  ["kubeconfig", 2, "name a tenant"],
  ["token revoke nonsense", 1, "UUID"],
])("%s exits with %i", async (line, code, message) => {
  expect(await cli(line)).toEqual({ code, stdout: "", stderr: expect.stringContaining(message) });
});

test("the first kubeconfig comes from the URL and the secret", async () => {
  const line = `kubeconfig --server ${url} --certificate-authority ${saved(rootTenant().ca)} --secret-file`;
  const first = await cli(`${line} ${join(dataDir, "secret")}`, "/none");
  expect((await cli("tenant list -o name", saved(first.stdout))).stdout).toMatch(/^default$/m);
  expect(await cli(`${line} ${saved("wrong")}`, "/none")).toMatchObject({ code: 3, stdout: "" });
});

test("--merge adds a context, switches to it and keeps the others", async () => {
  const file = kubeconfigOf(rootTenant());
  for (const _ of [1, 2]) expect(await cli("kubeconfig default --merge", file)).toMatchObject({ code: 0, stdout: "" });
  expect(loadContext({ kubeconfig: file }).name).toBe(`default@${new URL(url).host}`);
  expect(loadContext({ kubeconfig: file, context: "root" }).user.token).toBe(rootTenant().token);
  expect(statSync(file).mode & 0o777).toBe(0o600);
});

test("tokens are created and revoked, and keys rotated and retired", async () => {
  const admin = await newTenant();
  const file = kubeconfigOf(admin);
  expect((await cli("tenant list", file)).stderr).toContain("no context for it");
  const token = (await cli("token create ann --group dev --duration 1h", file)).stdout;
  expect(await whoIs(admin, token.trim())).toMatchObject({ username: "ann", groups: ["dev", "system:authenticated"] });
  await cli("token revoke -", file, token);
  expect(await whoIs(admin, token.trim())).toBe(401);

  expect((await cli("token rotate", file)).stdout).toMatch(/current\n.* until /);
  const next = saved((await cli("token create boss --group system:masters -o kubeconfig", file)).stdout);
  expect(JSON.parse((await cli("token retire -o json", next)).stdout).former).toEqual([]);
  expect([(await cli("token keys", file)).code, (await cli("token keys", next)).code]).toEqual([3, 0]);
});

test("a refusal that quotes anyone's text sends no control character to the terminal", async () => {
  const { stderr } = await cli("tenant delete a\u009b2Jb");
  expect(stderr).toContain('"a?2Jb" not found');
});
