import { randomUUID } from "node:crypto";
import { expect, test } from "vitest";
import { Api } from "../support/api.ts";
import { grant, RBAC, TENANTS, tenantObject, untilClosed, userToken } from "../support/identity.ts";
import { edgeplane } from "../support/process.ts";
import { kubeconfigOf, privateServer, rootTenant } from "../support/server.ts";

const RESERVED = "/apis/tenancy.edgeplane.dev/v1/reservednames";
const root = rootTenant();
const unique = () => `t${randomUUID().slice(0, 13)}`;
const rule = (...verbs: string[]) => ({ apiGroups: ["tenancy.edgeplane.dev"], resources: ["tenants"], verbs });

async function creator(of = root, username = unique()): Promise<Api> {
  await grant(of, unique(), username, rule("create"));
  return of.as(await userToken(of, username));
}

async function remove(api: Api, name: string): Promise<void> {
  expect((await api.delete(`${TENANTS}/${name}`)).status).toBe(200);
  await api.until(`${TENANTS}/${name}`, ({ status }) => status === 404);
}

test("a creator lists, watches and deletes their own tenants, and no others", async () => {
  const [ann, bob] = [await creator(root, `${unique()},a=b\\`), await creator()];
  const [hers, his] = [unique(), unique()];
  const watch = await ann.watch(`${TENANTS}?watch=1`);
  await bob.create(TENANTS, tenantObject(his));
  await ann.create(TENANTS, tenantObject(hers));
  expect((await watch.next()).object.metadata.name).toBe(hers);
  watch.close();

  const as = ["--kubeconfig", kubeconfigOf(ann)];
  expect((await edgeplane(["tenant", "list", "-o", "name", ...as])).stdout).toBe(`${hers}\n`);
  for (const selector of [`metadata.name=${his}`, "status.creator.username=admin"])
    expect((await ann.get(`${TENANTS}?fieldSelector=${selector}`)).body.items).toEqual([]);
  for (const path of [`${TENANTS}/${his}`, `${TENANTS}/${hers}?history=true`, RESERVED])
    expect((await ann.get(path)).status).toBe(403);
  for (const path of [`${TENANTS}/${his}`, TENANTS]) expect((await ann.delete(path)).status).toBe(403);
  expect(await edgeplane(["tenant", "delete", hers, ...as])).toMatchObject({ code: 0 });
});

test("a watch of all tenants ends when only the right to create is left", async () => {
  const name = unique();
  const ann = await creator(root, name);
  await grant(root, name, name, rule("watch"));
  const watch = await ann.watch(`${TENANTS}?watch=1&labelSelector=none`);
  await root.delete(`${RBAC}/clusterrolebindings/${name}`);
  expect(await untilClosed(watch)).toEqual([]);
});

test("a deleted tenant's name is kept for its creator and the operator, also from one who races for it", async () => {
  const [ann, eve, name] = [await creator(), await creator(), unique()];
  await ann.create(TENANTS, tenantObject(name));
  const snatch = async () => {
    for (;;) {
      const answer = await eve.post(TENANTS, tenantObject(name));
      if (answer.status !== 409) return answer;
    }
  };
  const [, ...snatched] = await Promise.all([remove(root, name), snatch(), snatch(), snatch()]);
  for (const { body } of snatched) expect(body.message).toContain("kept for its creator and the operator");

  for (const api of [ann, root]) {
    await api.create(TENANTS, tenantObject(name));
    await remove(api, name);
  }
  expect((await ann.post(TENANTS, tenantObject(name))).status).toBe(403);
  await root.delete(`${RESERVED}/${name}`);
  await eve.create(TENANTS, tenantObject(name));
});

test("one user has only so many tenants, however many they create at once", async () => {
  await using server = await privateServer({ options: { tenantsPerCreator: 3 } });
  const operator = new Api(server.root);
  const [ann, bob] = [await creator(operator), await creator(operator)];
  const create = (api: Api) => api.post(TENANTS, tenantObject(unique()));
  const answers = await Promise.all(Array.from({ length: 12 }, () => create(ann)));
  expect(answers.map(({ status }) => status).sort()).toEqual([201, 201, 201, ...Array(9).fill(403)]);
  expect((await create(ann)).body.message).toContain("one user may have at most 3 tenants");
  for (const api of [bob, operator, operator, operator]) expect((await create(api)).status).toBe(201);
  await remove(ann, answers.find(({ status }) => status === 201).body.metadata.name);
  expect((await create(ann)).status).toBe(201);
});
