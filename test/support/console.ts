import type { Page } from "playwright-core";
import type { Api, Body } from "./api.ts";
import { eventually } from "./browser.ts";

export const MAPS = "/api/v1/namespaces/default/configmaps";
export const DEPLOYMENTS = "/apis/apps/v1/namespaces/default/deployments";
export const RBAC = "/apis/rbac.authorization.k8s.io/v1";
export const MAP_LIST = "browse/configmaps?namespace=default&labels=test";

export const addMap = (api: Api, name: string, data = {}, metadata = {}) =>
  api.create(MAPS, { metadata: { name, labels: { test: "" }, ...metadata }, data });
export const names = (page: Page) => eventually(() => page.locator("[role=gridcell]:first-child").allTextContents());
export const shows = (page: Page, text: string | RegExp) => page.getByText(text).first().waitFor();
export const press = (page: Page, name: string) => page.getByRole("button", { name, exact: true }).click();
export const isLive = (page: Page) => page.getByText("Live", { exact: true }).waitFor();
export const yaml = (page: Page) => page.getByRole("textbox", { name: "YAML" });
export const markedLines = (page: Page) =>
  eventually(async () => (await page.locator("[data-note]").allTextContents()).map((line) => line.trim()));

export async function type(page: Page, change: (text: string) => string): Promise<void> {
  await yaml(page).fill(change(await yaml(page).inputValue()));
}

export async function edit(page: Page, change: (text: string) => string): Promise<void> {
  await type(page, change);
  await press(page, "Preview");
}

export function addDeployment(api: Api): Promise<Body> {
  const labels = { app: "web" };
  const template = {
    metadata: { labels },
    spec: { containers: [{ name: "web", image: "web:1", ports: [{ containerPort: 80 }] }] },
  };
  return api.create(DEPLOYMENTS, {
    metadata: { name: "web" },
    spec: { replicas: 2, selector: { matchLabels: labels }, template },
  });
}

/** A ServiceAccount that has these verbs on ConfigMaps in `default`, and no other right. */
export async function reader(api: Api, verbs = ["get"]): Promise<Api> {
  const accounts = "/api/v1/namespaces/default/serviceaccounts";
  const metadata = { name: "reader" };
  await api.create(accounts, { metadata });
  await api.create(`${RBAC}/namespaces/default/roles`, {
    metadata,
    rules: [{ apiGroups: [""], resources: ["configmaps"], verbs }],
  });
  await api.create(`${RBAC}/namespaces/default/rolebindings`, {
    metadata,
    roleRef: { kind: "Role", name: "reader" },
    subjects: [{ kind: "ServiceAccount", name: "reader" }],
  });
  return api.as((await api.create(`${accounts}/reader/token`, { spec: {} })).status.token);
}

export const CAT_DEFINITION = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/cats.pets.io";

export function catVersions(additionalPrinterColumns: object[] = []) {
  const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
  return [{ name: "v1", served: true, storage: true, schema, additionalPrinterColumns }];
}

export async function addCat(api: Api, columns: object[] = [], fields = {}): Promise<void> {
  await api.create("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", {
    metadata: { name: "cats.pets.io" },
    spec: {
      group: "pets.io",
      scope: "Cluster",
      names: { kind: "Cat", plural: "cats" },
      versions: catVersions(columns),
    },
  });
  await api.create("/apis/pets.io/v1/cats", {
    apiVersion: "pets.io/v1",
    kind: "Cat",
    metadata: { name: "tom" },
    lives: 9,
    ...fields,
  });
}
