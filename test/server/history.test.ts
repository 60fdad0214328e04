import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { type Api, type Body, kubeconfigOf, newTenant, privateServer } from "../support/server.ts";

const MAPS = "/api/v1/namespaces/default/configmaps";
const RBAC = "/apis/rbac.authorization.k8s.io/v1/namespaces/default";

const set = (api: Api, n: string) => api.patch(`${MAPS}/m`, "merge", { data: { n } });
const story = (body: Body) => body.revisions.map((each: Body) => `${each.type} ${each.object?.data.n ?? ""}`.trim());

async function withTwoLives(): Promise<Api> {
  const api = await newTenant();
  await api.create(MAPS, { metadata: { name: "m" }, data: { n: "1" } });
  await set(api, "2");
  await api.delete(`${MAPS}/m`);
  await api.create(MAPS, { metadata: { name: "other" }, data: { n: "other" } });
  await api.create(MAPS, { metadata: { name: "m" }, data: { n: "3" } });
  return api;
}

test("tells every life of a name, newest first, also once it is deleted", async () => {
  const api = await withTwoLives();
  expect(story((await api.get(`${MAPS}/m?history=true`)).body)).toEqual([
    "ADDED 3",
    "DELETED",
    "MODIFIED 2",
    "ADDED 1",
  ]);
  await api.delete(`${MAPS}/m`);
  expect(story((await api.get(`${MAPS}/m?history=true`)).body).slice(0, 2)).toEqual(["DELETED", "ADDED 3"]);
  expect((await api.get(`${MAPS}/never?history=true`)).status).toBe(404);
});

test("pages by count, and a token for another object shows nothing of it", async () => {
  const api = await withTwoLives();
  const first = (await api.get(`${MAPS}/m?history=true&limit=2`)).body;
  const second = (await api.get(`${MAPS}/m?history=true&limit=2&continue=${first.metadata.continue}`)).body;
  expect([story(first), story(second), second.metadata]).toEqual([
    ["ADDED 3", "DELETED"],
    ["MODIFIED 2", "ADDED 1"],
    {},
  ]);

  const { resourceVersion } = (await api.get(`${MAPS}/other`)).body.metadata;
  expect((await api.get(`${MAPS}/m?history=true&continue=${resourceVersion}`)).body.revisions).toEqual([]);
  expect((await api.get(`${MAPS}/m?history=true&limit=-1`)).status).toBe(400);
  expect((await api.get("/api/v1/namespaces/default/status?history=true")).status).toBe(400);
});

test("pages by bytes", async () => {
  const api = await newTenant();
  await api.create(MAPS, { metadata: { name: "m" } });
  for (const digit of "123") await set(api, digit.repeat(600_000));
  const { body } = await api.get(`${MAPS}/m?history=true`);
  expect(body.revisions).toHaveLength(2);
  expect(body.metadata.continue).toBeDefined();
});

test("needs watch as well as get", async () => {
  const api = await withTwoLives();
  const rules = (verbs: string[]) => [{ apiGroups: [""], resources: ["configmaps"], resourceNames: ["m"], verbs }];
  await api.create(`${RBAC}/roles`, { metadata: { name: "r" }, rules: rules(["get"]) });
  await api.create(`${RBAC}/rolebindings`, {
    metadata: { name: "r" },
    roleRef: { kind: "Role", name: "r" },
    subjects: [{ kind: "User", name: "ada" }],
  });
  const asAda = (path: string) => api.get(MAPS + path, { "impersonate-user": "ada" });
  expect((await asAda("/m")).status).toBe(200);
  expect((await asAda("/m?history=true")).body.message).toContain('User "ada" cannot watch');

  await api.patch(`${RBAC}/roles/r`, "merge", { rules: rules(["get", "watch"]) });
  expect((await asAda("/m?history=true")).status).toBe(200);
  expect((await asAda("/other?history=true")).status).toBe(403);
});

test("opens sealed Secrets", async () => {
  const api = await newTenant();
  const secrets = "/api/v1/namespaces/default/secrets";
  await api.create(secrets, { metadata: { name: "s" }, data: { n: "b2xk" } });
  await api.patch(`${secrets}/s`, "merge", { data: { n: "bmV3" } });
  expect(story((await api.get(`${secrets}/s?history=true`)).body)).toEqual(["MODIFIED bmV3", "ADDED b2xk"]);
});

test("keeps only the current revision once the log is compacted", async () => {
  await using server = await privateServer({ options: { historySeconds: 0.2 } });
  await server.api.create(MAPS, { metadata: { name: "m" }, data: { n: "1" } });
  await set(server.api, "2");
  const { body } = await server.api.until(`${MAPS}/m?history=true`, (answer) => answer.body.revisions.length === 1);
  expect(story(body)).toEqual(["MODIFIED 2"]);
});

test("the command prints diffs, or JSON", async () => {
  const kubeconfig = kubeconfigOf(await withTwoLives());
  const history = (...args: string[]) =>
    promisify(execFile)(process.execPath, ["bin/edgeplane.mjs", "history", "--kubeconfig", kubeconfig, ...args]);

  const { stdout } = await history("cm/m", "--limit", "3");
  expect(stdout.match(/ADDED|MODIFIED|DELETED/g)).toEqual(["ADDED", "DELETED", "MODIFIED"]);
  expect(stdout).toContain('\n-  "n": "1"\n+  "n": "2"\n');
  expect(JSON.parse((await history("configmap", "m", "-o", "json")).stdout)).toHaveLength(4);
  await expect(history("cm")).rejects.toMatchObject({ code: 2 });
  await expect(history("cm/never")).rejects.toMatchObject({ code: 4, stderr: expect.stringContaining("not found") });
});
