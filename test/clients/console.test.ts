import type { Browser } from "playwright-core";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { consoleUrl, eventually, IS_FIREFOX, launchBrowser, openTab, signedIn } from "../support/browser.ts";
import {
  addDeployment,
  addMap,
  DEPLOYMENTS,
  edit,
  isLive,
  MAP_LIST,
  MAPS,
  markedLines,
  names,
  press,
  RBAC,
  reader,
  shows,
} from "../support/console.ts";
import { type Body, newTenant, privateServer, rootTenant } from "../support/server.ts";

let browser: Browser;
beforeAll(async () => {
  browser = await launchBrowser();
});
afterAll(() => browser.close());

const ownedBy = ({ apiVersion, kind, metadata: { name, uid } }: Body) => ({
  ownerReferences: [{ apiVersion, kind, name, uid }],
});

describe("signing in", () => {
  test("refuses a wrong token, keeps a right one over a reload, and forgets it on signing out", async () => {
    const api = await newTenant();
    const page = await openTab(browser);
    await page.goto(new URL(api.url).origin);
    await page.getByLabel("Tenant").fill(api.name);
    await page.getByLabel("Token").fill("wrong");
    await press(page, "Sign in");
    await shows(page, "does not accept this token");
    await page.getByLabel("Token").fill(api.token);
    await press(page, "Sign in");
    await page.getByRole("heading", { name: "Overview" }).waitFor();
    await page.reload();
    await press(page, "Sign out");
    await page.getByLabel("Token").waitFor();
    expect(await page.evaluate(() => JSON.stringify([sessionStorage, localStorage]))).not.toContain(api.token);
  });

  test("shows a narrow role what it may see, says what it may not, and notices a revoked token", async () => {
    const api = await newTenant();
    await addMap(api, "m", { colour: "teal" });
    const page = await signedIn(browser, await reader(api), "browse/configmaps/m?namespace=default");
    await shows(page, "colour: teal");
    await shows(page, "Not live");
    await page.getByRole("link", { name: "History" }).click();
    await shows(page, "cannot watch");
    await page.getByRole("link", { name: "Secrets" }).click();
    await shows(page, 'cannot list resource "secrets"');
    await page.getByRole("textbox", { name: "Namespace" }).waitFor();

    await api.delete("/api/v1/namespaces/default/serviceaccounts/reader");
    await page.getByRole("link", { name: "Pods" }).click();
    await shows(page, "expired or was revoked");
  });
});

describe("tables", () => {
  test.skipIf(IS_FIREFOX)("follow changes over a WebSocket, and keep filter and order in the address", async () => {
    const api = await newTenant();
    const page = await signedIn(browser, api, "");
    const socket = page.waitForEvent("websocket", (each) => each.url().includes("/configmaps?"));
    await page.goto(consoleUrl(api, MAP_LIST));
    await socket;
    await shows(page, "Nothing matches");
    for (const name of ["pear", "apple", "peach"]) await addMap(api, name);
    await names(page).toEqual(["apple", "peach", "pear"]);

    await page.keyboard.press("/");
    await page.keyboard.type("pea");
    await press(page, "Data");
    await api.patch(`${MAPS}/peach`, "merge", { data: { a: "" } });
    await names(page).toEqual(["pear", "peach"]);
    await page.reload();
    await names(page).toEqual(["pear", "peach"]);
    await api.delete(`${MAPS}/pear`);
    await names(page).toEqual(["peach"]);
    await page.getByLabel("Namespace").selectOption("kube-system");
    await names(page).toEqual([]);
  });

  test("show a custom kind as soon as it is defined, with its columns", async () => {
    const api = await newTenant();
    const page = await signedIn(browser, api, "browse/pods");
    await shows(page, "No Pods");
    const version = {
      name: "v1",
      served: true,
      storage: true,
      schema: { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } },
      additionalPrinterColumns: [{ name: "Lives", type: "integer", jsonPath: ".lives" }],
    };
    await api.create("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", {
      metadata: { name: "cats.pets.io" },
      spec: { group: "pets.io", scope: "Cluster", names: { kind: "Cat", plural: "cats" }, versions: [version] },
    });
    await page.getByRole("link", { name: "Cats" }).click();
    await api.create("/apis/pets.io/v1/cats", {
      apiVersion: "pets.io/v1",
      kind: "Cat",
      metadata: { name: "tom" },
      lives: 9,
    });
    await eventually(() => page.getByRole("gridcell").allTextContents()).toEqual(["tom", "9"]);
  });

  test("open for every kind that the server lists", async () => {
    const page = await signedIn(browser, await newTenant(), "browse/pods");
    await isLive(page);
    const links = await page.locator(".sidebar details a").all();
    expect(links.length).toBeGreaterThan(30);
    for (const link of links) {
      await link.dispatchEvent("click");
      const title = (await link.textContent()) ?? "";
      await page
        .getByRole("grid", { name: title, exact: true })
        .or(page.getByText(`No ${title}`, { exact: true }))
        .waitFor();
    }
  });

  test("say when the server is away, and catch up when it is back", async () => {
    await using first = await privateServer();
    await addMap(first.api, "before");
    const page = await signedIn(browser, first.api, MAP_LIST);
    await isLive(page);
    await first.stop();
    await shows(page, "Reconnecting");
    await names(page).toEqual(["before"]);

    await using second = await privateServer({ dataDir: first.dataDir, port: Number(new URL(first.url).port) });
    await second.api.until(MAPS, ({ status }) => status === 200);
    await addMap(second.api, "meanwhile");
    await names(page).toEqual(["before", "meanwhile"]);
    await isLive(page);
  });

  test("hold 10,000 rows with a screenful in the page", async () => {
    const api = await newTenant();
    const waiting = Array.from({ length: 10_000 }, (_, i) => `row-${String(i).padStart(5, "0")}`).values();
    await Promise.all(
      Array.from({ length: 16 }, async () => {
        for (const name of waiting) await addMap(api, name);
      }),
    );
    const page = await signedIn(browser, api, MAP_LIST);
    const grid = page.getByRole("grid");
    await eventually(() => grid.getAttribute("aria-rowcount")).toBe("10001");
    await grid.evaluate((element) => element.scrollTo(0, element.scrollHeight / 2));
    await names(page).toContain("row-05000");
    expect(await page.getByRole("row").count()).toBeLessThan(50);

    await grid.press("End");
    await addMap(api, "row-10000");
    await names(page).toContain("row-10000");
    expect(await page.getByRole("row", { selected: true }).textContent()).toContain("row-09999");
    await page.getByRole("searchbox").fill("row-0777");
    await names(page).toHaveLength(10);
  });
});

describe("an object", () => {
  test("is reached by keyboard, and shows its Events, relations and revisions", async () => {
    const api = await newTenant();
    const owner = await addMap(api, "a-owner");
    const middle = await addMap(api, "b-middle", { size: "small" }, ownedBy(owner));
    await api.create("/api/v1/namespaces/default/secrets", {
      metadata: { name: "leaf", ...ownedBy(middle) },
      stringData: { key: "hush" },
    });
    const page = await signedIn(browser, api, "browse/pods?namespace=default");
    await shows(page, "No Pods");
    await page.keyboard.press("Control+k");
    await page.getByRole("combobox", { name: "Jump to" }).pressSequentially("cm");
    await page.keyboard.press("Enter");
    await names(page).toContain("b-middle");
    for (const key of ["j", "ArrowDown", "Enter"]) await page.keyboard.press(key);
    await shows(page, "size: small");

    await page.keyboard.press("2");
    await shows(page, "No Events");
    const involvedObject = { namespace: "default", uid: middle.metadata.uid };
    await api.create("/api/v1/namespaces/default/events", {
      metadata: { name: "e" },
      involvedObject,
      message: "It grew",
    });
    await shows(page, "It grew");

    await page.keyboard.press("4");
    await shows(page, "Created");
    await api.patch(`${MAPS}/b-middle?fieldManager=gardener`, "merge", { data: { size: "large" } });
    await shows(page, "through gardener");
    expect(await page.locator(".card").first().locator("del, ins").allTextContents()).toEqual([
      "  size: small",
      "  size: large",
    ]);

    await page.keyboard.press("3");
    await eventually(() => page.locator(".tree strong").allTextContents()).toEqual(["a-owner", "b-middle", "leaf"]);
    await page.locator(".tree li li li a").click();
    await page.getByRole("heading", { name: "leaf" }).waitFor();
    await page.getByRole("link", { name: "YAML" }).click();
    await shows(page, "This is a Secret");
    expect(await page.content()).not.toContain(btoa("hush"));
    await press(page, "Reveal");
    await shows(page, btoa("hush"));
  });

  test("keeps markup in its name and values as text", async () => {
    const api = await newTenant();
    const name = `<img src=x onerror=alert(1)>&"'?#,=\\`;
    const markup = "</pre><script>alert(1)</script><marquee>";
    const role = await api.create(`${RBAC}/clusterroles`, { metadata: { name, annotations: { note: markup } } });
    const event = {
      metadata: { name: "e" },
      involvedObject: { uid: role.metadata.uid },
      reason: markup,
      message: markup,
    };
    await api.create("/api/v1/namespaces/default/events", event);
    const page = await signedIn(browser, api, "browse/clusterroles.rbac.authorization.k8s.io?filter=<img");
    const injected = page.locator("body :is(img, script, marquee)");
    await names(page).toEqual([name]);
    expect(await injected.count()).toBe(0);
    await page.getByRole("link", { name }).click();
    await page.reload();
    await page.getByRole("heading", { name }).waitFor();
    for (const [tab, view, text] of [
      ["YAML", ".manifest", markup],
      ["Events", ".events", markup],
      ["History", ".revisions", markup],
      ["Relations", ".tree", name],
    ] as const) {
      await page.getByRole("link", { name: tab }).and(page.locator(".tabs a")).click();
      await page.locator(view).getByText(text).first().waitFor();
      expect(await injected.count()).toBe(0);
    }
  });

  test("is created and deleted, and its history outlives it", async () => {
    const api = await newTenant();
    const page = await signedIn(browser, api, "create/configmaps");
    await press(page, "Preview");
    await shows(page, "Dry run");
    expect((await api.get(`${MAPS}/example`)).status).toBe(404);
    await press(page, "Create");
    await press(page, "Delete");
    expect((await api.get(`${MAPS}/example`)).body.data).toEqual({ key: "value" });
    await page.getByRole("dialog").getByRole("button", { name: "Delete" }).click();
    await page.getByRole("heading", { name: "ConfigMaps" }).first().waitFor();
    expect((await api.get(`${MAPS}/example`)).status).toBe(404);
    await page.goBack();
    await press(page, "See its history");
    await eventually(() => page.locator("summary .tag").allTextContents()).toEqual(["Deleted", "Created"]);
  });
});

describe("editing", () => {
  test("marks each refusal at its line, and saves only after a dry run", async () => {
    const api = await newTenant();
    await addDeployment(api);
    const page = await signedIn(browser, api, "browse/deployments.apps/web?namespace=default&tab=edit");
    const original = await page.getByRole("textbox", { name: "YAML" }).inputValue();
    const withReplicas = (text: string) => () => original.replace("replicas: 2", text);

    await edit(page, () => withReplicas("replicas: -1")().replace("containerPort: 80", "containerPort: 80000"));
    await markedLines(page).toEqual(["replicas: -1", "- containerPort: 80000"]);
    for (const line of ["replikas: 2", "replicas: many", "replicas: a: b"]) {
      await edit(page, withReplicas(line));
      await markedLines(page).toEqual([line]);
    }
    await edit(page, () => original.replace("\n  name: web", "\n  name: other"));
    await markedLines(page).toEqual(["name: other"]);
    expect(await page.getByRole("button", { name: "Save" }).isDisabled()).toBe(true);

    await edit(page, () =>
      original.replace("dnsPolicy:", "nodeSelector: {beta.kubernetes.io/os: linux}\n      dnsPolicy:"),
    );
    await shows(page, 'use "kubernetes.io/os" instead');
    await edit(page, withReplicas("replicas: 5"));
    await eventually(() => page.locator("ins").allTextContents()).toContain("  replicas: 5");
    expect((await api.get(`${DEPLOYMENTS}/web`)).body.spec.replicas).toBe(2);
    await api.patch(`${DEPLOYMENTS}/web/status`, "merge", { status: { replicas: 1 } });
    await page.keyboard.press("Control+Enter");
    await page.locator(".manifest").getByText("replicas: 5").waitFor();
  });

  test("merges with a change made meanwhile, and asks before overwriting any of it", async () => {
    const api = await newTenant();
    await addMap(api, "m", { both: "old", mine: "old", theirs: "old" });
    const page = await signedIn(browser, api, "browse/configmaps/m?namespace=default&tab=edit");
    await edit(page, (text) => text.replace("both: old", "both: ours").replace("mine: old", "mine: new"));
    await shows(page, "Dry run");
    const changed = await api.patch(`${MAPS}/m`, "merge", { data: { both: "other", theirs: "new" } });
    await press(page, "Save");
    await shows(page, 'Someone else set this to "other"');
    await markedLines(page).toEqual(["both: ours"]);
    expect((await api.get(`${MAPS}/m`)).body).toEqual(changed.body);

    const asked = page.waitForEvent("dialog").then((dialog) => dialog.dismiss());
    await Promise.all([asked, page.getByRole("link", { name: "Pods" }).click()]);
    await page.getByLabel("Replace their change with mine").check();
    await press(page, "Save");
    await page.locator(".manifest").waitFor();
    expect((await api.get(`${MAPS}/m`)).body.data).toEqual({ both: "ours", mine: "new", theirs: "new" });
  });
});

test("root lists tenants with their usage, and leads into one and its audit trail", async () => {
  const api = await newTenant();
  await addMap(api, "audited");
  const page = await signedIn(browser, rootTenant(), `tenants?filter=${api.name}`);
  await page
    .getByRole("row", { name: api.name })
    .getByText(/KiB|\d B/)
    .waitFor();
  await page.getByRole("gridcell", { name: api.name }).click();
  await page
    .locator("main")
    .getByRole("link", { name: /ConfigMaps\s*\d/ })
    .waitFor();
  expect(page.url()).toContain(`/console/${api.name}`);

  await page.getByRole("link", { name: "Audit trail" }).click();
  await page.getByLabel("Verb").selectOption("create");
  await page.getByRole("gridcell", { name: "default/audited" }).click();
  await page.getByRole("dialog").getByText("code: 201").waitFor();
});

test.skipIf(IS_FIREFOX)("follows the system's theme until one is chosen", async () => {
  const page = await signedIn(browser, await newTenant(), "browse/pods");
  const ground = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await ground();
  await page.emulateMedia({ colorScheme: "dark" });
  await eventually(ground).not.toBe(light);
  await press(page, "Switch theme");
  await page.reload();
  await eventually(ground).toBe(light);
});
