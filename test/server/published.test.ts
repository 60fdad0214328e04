import { decodeJwt } from "jose";
import { expect, test } from "vitest";
import { type Body, newTenant } from "../support/server.ts";
import { accepted, newConsumer, newProvider, through } from "../support/sharing.ts";

const DEFAULT = "/api/v1/namespaces/default";
const ROOT_CA = `${DEFAULT}/configmaps/kube-root-ca.crt`;
const SECRETS = `${DEFAULT}/secrets`;

function tokenSecret(account: string): Body {
  const annotations = { "kubernetes.io/service-account.name": account };
  return { metadata: { name: "token", annotations }, type: "kubernetes.io/service-account-token" };
}

test("kube-root-ca.crt is written for whoever names it, and comes back as it was", async () => {
  const api = await newTenant();
  const data = { "ca.crt": api.ca };
  expect((await api.get(`${DEFAULT}/configmaps`)).body.items).toEqual([]);
  const answers = await Promise.all(Array.from({ length: 8 }, () => api.get(ROOT_CA)));
  expect(answers.map(({ body }) => body.data)).toEqual(Array(8).fill(data));
  expect(new Set(answers.map(({ body }) => body.metadata.resourceVersion)).size).toBe(1);

  expect((await api.put(ROOT_CA, { metadata: { name: "kube-root-ca.crt" }, data: { "ca.crt": "" } })).status).toBe(200);
  expect((await api.get(ROOT_CA)).body.data).toEqual(data);
  expect((await api.delete(ROOT_CA)).status).toBe(200);
  const watch = await api.watch(`${DEFAULT}/configmaps?watch=true&fieldSelector=metadata.name%3Dkube-root-ca.crt`);
  expect(await watch.next()).toMatchObject({ type: "ADDED", object: { data } });
  watch.close();
  expect((await api.get("/api/v1/namespaces/none/configmaps/kube-root-ca.crt")).status).toBe(404);
});

test("the Service kubernetes has Endpoints and an EndpointSlice that agree", async () => {
  const api = await newTenant();
  const { subsets } = (await api.get(`${DEFAULT}/endpoints/kubernetes`)).body;
  const slices = "/apis/discovery.k8s.io/v1/endpointslices?labelSelector=kubernetes.io/service-name%3Dkubernetes";
  const ports = [{ name: "https", port: 443, protocol: "TCP" }];
  expect(subsets).toEqual([{ addresses: [{ ip: "10.96.0.1" }], ports }]);
  expect((await api.get(slices)).body.items).toMatchObject([{ endpoints: [{ addresses: ["10.96.0.1"] }], ports }]);
});

test("a token Secret is filled once its account exists, and its token ends with it", async () => {
  const api = await newTenant();
  await api.create(SECRETS, tokenSecret("robot"));
  const account = await api.create(`${DEFAULT}/serviceaccounts`, { metadata: { name: "robot" } });
  const { data, metadata } = (await api.until(`${SECRETS}/token`, ({ body }) => body.data?.token)).body;
  expect([atob(data.namespace), atob(data["ca.crt"])]).toEqual(["default", api.ca]);
  expect(metadata.annotations["kubernetes.io/service-account.uid"]).toBe(account.metadata.uid);
  const { iat = 0, exp = 0 } = decodeJwt(atob(data.token));
  expect(exp - iat).toBe(2 ** 32);

  const whoami = () => api.as(atob(data.token)).post("/apis/authentication.k8s.io/v1/selfsubjectreviews", {});
  expect((await whoami()).body.status.userInfo.username).toBe("system:serviceaccount:default:robot");
  await api.delete(`${SECRETS}/token`);
  expect((await whoami()).status).toBe(401);
});

test("a provider's claim on Secrets does not yield the token of an account", async () => {
  const claim = { resource: "secrets", verbs: ["*"] };
  const provider = await newProvider([claim]);
  const inConsumer = through(provider, await newConsumer(provider, [accepted(claim)]));
  expect((await inConsumer.post(SECRETS, { metadata: { name: "plain" } })).status).toBe(201);
  const { status, body } = await inConsumer.post(SECRETS, tokenSecret("default"));
  expect([status, body.message]).toEqual([403, expect.stringContaining("a provider may not write")]);
});
