// The editor never loses text, and never overwrites someone unasked.
import type { Browser } from "playwright-core";
import { afterAll, beforeAll, expect, test } from "vitest";
import { eventually, launchBrowser, signedIn } from "../support/browser.ts";
import {
  addCat,
  addDeployment,
  addMap,
  CAT_DEFINITION,
  DEPLOYMENTS,
  edit,
  MAPS,
  markedLines,
  press,
  shows,
  type,
  yaml,
} from "../support/console.ts";
import { newTenant } from "../support/server.ts";

const EDIT_MAP = "browse/configmaps/m?namespace=default&tab=edit";
const EDIT_WEB = "browse/deployments.apps/web?namespace=default&tab=edit";

let browser: Browser;
beforeAll(async () => {
  browser = await launchBrowser();
});
afterAll(() => browser.close());

const marked = (text: string) => `${text}# typed\n`;

test("a draft outlives Cancel, Back, a reload, signing out and a revoked token", async () => {
  const api = await newTenant();
  await addMap(api, "m");
  const page = await signedIn(browser, api, "browse/configmaps?namespace=default");
  page.on("dialog", (dialog) => dialog.accept());
  const hasDraft = () => eventually(() => yaml(page).inputValue()).toContain("# typed");
  async function signIn(token: string) {
    await page.getByLabel("Token").fill(token);
    await press(page, "Sign in");
  }
  await page.getByRole("link", { name: "m", exact: true }).click();
  await press(page, "Edit");
  await type(page, marked);
  await press(page, "Cancel");
  await press(page, "Go on editing");
  await hasDraft();
  await page.goBack();
  await page.goForward();
  await hasDraft();
  await page.reload();
  await hasDraft();

  await press(page, "Sign out");
  const { token, id } = await api.create("/identity/tokens", { username: "u", groups: ["system:masters"] });
  await signIn(token);
  await hasDraft();
  await api.create("/identity/revocations", { id });
  await shows(page, "expired or was revoked");
  await signIn(api.token);
  await hasDraft();
  await press(page, "Discard it");
  expect(await yaml(page).inputValue()).not.toContain("# typed");
});

test("text outlives a failed discovery and a deleted CRD", async () => {
  const api = await newTenant();
  await addCat(api);
  const page = await signedIn(browser, api, "browse/cats.pets.io/tom?tab=edit");
  await type(page, marked);
  await page.route("**/apis", (route) => route.fulfill({ status: 400 }));
  await api.patch(CAT_DEFINITION, "merge", { metadata: { labels: { a: "b" } } });
  await shows(page, "could not be refreshed");
  expect(await yaml(page).inputValue()).toContain("# typed");
  await page.unroute("**/apis");
  await api.delete(CAT_DEFINITION);
  await shows(page, "no longer serves");
  expect(await yaml(page).inputValue()).toContain("# typed");
});

test("a Secret is hidden until revealed, and its draft stays out of the browser's storage", async () => {
  const api = await newTenant();
  await api.create("/api/v1/namespaces/default/secrets", { metadata: { name: "s" }, data: { k: "aGlkZGVu" } });
  const page = await signedIn(browser, api, "browse/secrets/s?namespace=default&tab=edit");
  await shows(page, "This is a Secret");
  expect(await page.content()).not.toContain("aGlkZGVu");
  await press(page, "Reveal");
  await type(page, marked);
  expect(await page.evaluate(() => JSON.stringify([sessionStorage, localStorage]))).not.toContain("aGlkZGVu");
  await press(page, "Cancel");
  await press(page, "Go on editing");
  await press(page, "Reveal");
  expect(await yaml(page).inputValue()).toContain("# typed");
});

test("text that is typed during a slow Preview stays", async () => {
  const api = await newTenant();
  await addMap(api, "m", { a: "old" });
  const page = await signedIn(browser, api, EDIT_MAP);
  await type(page, (text) => text.replace("a: old", "a: new"));
  await api.patch(`${MAPS}/m`, "merge", { data: { b: "theirs" } });
  const typed = Promise.withResolvers<void>();
  await page.route("**/*dryRun*", (route) => typed.promise.then(() => route.continue()));
  await press(page, "Preview");
  await type(page, marked);
  typed.resolve();
  await shows(page, "before your last change");
  expect(await yaml(page).inputValue()).toContain("# typed");
});

test("neither a double click nor a second Preview gets past the warning of a clash", async () => {
  const api = await newTenant();
  await addMap(api, "m", { a: "old" });
  const page = await signedIn(browser, api, EDIT_MAP);
  await edit(page, (text) => text.replace("a: old", "a: mine"));
  await shows(page, "Dry run");
  await api.patch(`${MAPS}/m`, "merge", { data: { a: "theirs" } });
  const save = page.getByRole("button", { name: "Save" });
  await save.dblclick({ delay: 150 });
  await shows(page, "Someone else set this");
  await Promise.all([page.waitForResponse(/dryRun/), press(page, "Preview")]);
  await markedLines(page).toEqual(["a: mine"]);
  expect(await save.isDisabled()).toBe(true);
  expect((await api.get(`${MAPS}/m`)).body.data).toEqual({ a: "theirs" });
});

test("lists are merged by their keys", async () => {
  const api = await newTenant();
  await addDeployment(api);
  const page = await signedIn(browser, api, EDIT_WEB);
  await type(page, (text) =>
    text.replace(
      /( +)(- )?image: web:1/,
      (_, indent, dash = "") => `${indent}${dash}env: [{name: A, value: b}]\n${indent}${dash && "  "}image: web:1`,
    ),
  );
  await api.patch(`${DEPLOYMENTS}/web`, "strategic", {
    spec: { template: { spec: { containers: [{ name: "web", image: "web:2" }] } } },
  });
  await press(page, "Preview");
  await shows(page, "were merged");
  await press(page, "Save");
  await page.locator(".manifest").waitFor();
  const { containers } = (await api.get(`${DEPLOYMENTS}/web`)).body.spec.template.spec;
  expect(containers).toMatchObject([{ image: "web:2", env: [{ name: "A", value: "b" }] }]);
});

test("a wrong type in a list and a wrong quantity are marked at their lines, in plain words", async () => {
  const page = await signedIn(browser, await newTenant(), "create/pods");
  const pod = (line: string) => () =>
    `apiVersion: v1\nkind: Pod\nmetadata: {name: p}\nspec:\n  containers:\n  - name: a\n    image: a\n    tty: true\n  - name: b\n    image: b\n    ${line}\n`;
  await edit(page, pod("tty: maybe"));
  await markedLines(page).toEqual(["tty: maybe"]);
  await edit(page, pod("resources: {limits: {memory: 1GB}}"));
  await shows(page, "must be a quantity, such as");
  await markedLines(page).toEqual(["resources: {limits: {memory: 1GB}}"]);
});

test("a create whose answer is lost is found to have been stored", async () => {
  const api = await newTenant();
  const page = await signedIn(browser, api, "create/configmaps");
  await press(page, "Preview");
  await shows(page, "Dry run");
  await page.route(
    /configmaps\?/,
    async (route) => {
      await api.create(MAPS, { metadata: { name: "example" }, data: { key: "value" } });
      await route.abort();
    },
    { times: 1 },
  );
  await press(page, "Create");
  await page.locator(".manifest").getByText("key: value").waitFor();
});

test("a file of several documents is created in order, and what fails stays in the editor", async () => {
  const api = await newTenant();
  const page = await signedIn(browser, api, "create/configmaps");
  const map = (name: string) => `---\napiVersion: v1\nkind: ConfigMap\nmetadata:\n  namespace: shop\n  name: ${name}\n`;
  await edit(page, () => `apiVersion: v1\nkind: Namespace\nmetadata: {name: shop}\n${map("a")}${map("Bad")}---\n`);
  await shows(page, "Dry run");
  await press(page, "Create");
  await shows(page, "Partly created");
  await markedLines(page).toEqual(["name: Bad"]);
  await edit(page, (text) => text.replace("Bad", "b"));
  await press(page, "Create");
  await page.locator(".manifest").waitFor();
  for (const name of "ab") expect((await api.get(`/api/v1/namespaces/shop/configmaps/${name}`)).status).toBe(200);
});
