// Running a service from the console.
import { readFileSync } from "node:fs";
import type { RequestListener } from "node:http";
import { join } from "node:path";
import Provider from "oidc-provider";
import type { Browser, Page } from "playwright-core";
import { afterAll, beforeAll, expect, test } from "vitest";
import { connect } from "../../client/node/index.ts";
import { consoleUrl, eventually, IS_FIREFOX, launchBrowser, openTab, signedIn, TAB } from "../support/browser.ts";
import { addMap, MAPS, names, press, shows } from "../support/console.ts";
import { CONTROLLERS, CRDS, controllerObject, definition, WIDGETS, widget } from "../support/hooks.ts";
import { httpsServer } from "../support/https.ts";
import { edgeplane } from "../support/process.ts";
import { newTenant, rootTenant, scratchDir } from "../support/server.ts";
import { newConsumer, newProvider } from "../support/sharing.ts";

let browser: Browser;
beforeAll(async () => {
  browser = await launchBrowser();
});
afterAll(() => browser.close());

const switcher = (page: Page) => eventually(() => page.locator(".switcher option").allTextContents());

async function downloaded(page: Page, button: string): Promise<string> {
  const [download] = await Promise.all([page.waitForEvent("download"), press(page, button)]);
  const file = join(scratchDir(), download.suggestedFilename());
  await download.saveAs(file);
  return file;
}

test.skipIf(IS_FIREFOX)(
  "a tenant is backed up, suspended, resumed and deleted, and then leaves the switcher",
  async () => {
    const api = await newTenant();
    await addMap(api, "kept");
    const page = await signedIn(browser, rootTenant(), `browse/tenants.tenancy.edgeplane.dev/${api.name}`);
    expect(await edgeplane(["restore", "--verify", await downloaded(page, "Back up")])).toMatchObject({ code: 0 });
    const kubeconfig = await downloaded(page, "Get kubeconfig");
    expect(await connect({ kubeconfig }).request(`${MAPS}/kept`)).toMatchObject({ kind: "ConfigMap" });
    await press(page, "Suspend");
    await api.until(MAPS, ({ status }) => status === 403);
    await press(page, "Resume");
    await api.until(MAPS, ({ status }) => status === 200);

    await press(page, "Enter");
    await switcher(page).toContain(api.name);
    await page.goBack();
    await press(page, "Delete");
    await page.getByRole("dialog").getByRole("button", { name: "Delete" }).click();
    await switcher(page).not.toContain(api.name);
  },
);

test("signing out of root signs out of the tenants that were entered from it", async () => {
  const api = await newTenant();
  const page = await signedIn(browser, rootTenant(), `browse/tenants.tenancy.edgeplane.dev/${api.name}`);
  await press(page, "Enter");
  await switcher(page).toContain(api.name);
  await page.getByLabel("Tenant").selectOption("root");
  await press(page, "Sign out");
  expect(await page.evaluate(() => JSON.stringify(sessionStorage))).not.toContain("eyJ");
});

test("a link signs in once", async () => {
  const api = await newTenant();
  const { token } = await api.create("/identity/tokens", { username: "admin", groups: ["system:masters"] });
  for (const outcome of ["What it holds", "has been used already"]) {
    const page = await browser.newPage(TAB);
    await page.goto(`${consoleUrl(api)}#once=${token}`);
    await shows(page, outcome);
    expect(page.url()).not.toContain(token);
    await page.context().close();
  }
});

test("a customer signs in at a real OpenID provider, and gets a kubeconfig that does too", async () => {
  let handle: RequestListener;
  using server = await httpsServer((request, response) => handle(request, response));
  const issuer = {
    url: server.url,
    audiences: ["web"],
    publicClientId: "web",
    certificateAuthority: atob(server.caBundle),
  };
  const api = await newTenant({ issuers: [issuer] });
  const client = {
    client_id: "web",
    token_endpoint_auth_method: "none",
    redirect_uris: [`${new URL(api.url).origin}/console/`],
  };
  handle = new Provider(server.url, { clients: [client] }).callback();

  const page = await openTab(browser);
  // The provider's own pages ask for a web font.
  await page.route(
    (url) => url.hostname !== "127.0.0.1" && url.hostname !== "localhost",
    (route) => route.abort(),
  );
  await page.goto(consoleUrl(api));
  await page.getByRole("button", { name: "Continue with" }).click();
  await page.locator("[name=login]").fill("ann");
  await page.locator("[name=password]").fill("any");
  await press(page, "Sign-in");
  await press(page, "Continue");
  await shows(page, `${server.url}#ann`);
  expect(page.url()).toBe(consoleUrl(api));
  if (!IS_FIREFOX)
    expect(readFileSync(await downloaded(page, "Get kubeconfig"), "utf8")).toContain(`--oidc-issuer-url=${server.url}`);

  const forged = await api.as("").post("/identity/sign-in", { issuer: server.url, code: "guess", verifier: "v" });
  expect(forged.status).toBe(400);
  expect((await (await newTenant()).as("").post("/identity/sign-in", {})).status).toBe(403);
});

test("an export shows its consumers and its rollout", async () => {
  const provider = await newProvider();
  const consumer = await newConsumer(provider);
  const page = await signedIn(browser, provider, "browse/apiexports.apis.kcp.io/widgets");
  await page.getByRole("link", { name: "Consumers" }).click();
  await names(page).toEqual([consumer.name]);
  await newConsumer(provider);
  await shows(page, "2 of 2 up to date");
  await names(page).toHaveLength(2);
});

test("a WebhookController shows why its hook fails", async () => {
  const api = await newTenant();
  await api.create(CRDS, definition());
  await api.create(
    CONTROLLERS,
    controllerObject("widgets", { clientConfig: { service: { namespace: "no", name: "where" } } }),
  );
  await api.create(WIDGETS, widget("stuck"));
  const page = await signedIn(browser, api, "browse/webhookcontrollers.controllers.edgeplane.dev/widgets?tab=failures");
  await shows(page, "default/stuck");
  await shows(page, "no address for service no/where");
});

test("tenants are ranked by usage, and history names who made a change", async () => {
  const api = await newTenant();
  await addMap(api, "m");
  const page = await signedIn(browser, api, "browse/configmaps/m?namespace=default&tab=history");
  await shows(page, "by admin");
  await api.get("/metrics");
  await rootTenant().until(`/usage/tenants?tenant=${api.name}`, ({ body }) => body.items[0]?.requests);
  const ranking = await signedIn(browser, rootTenant(), `usage?filter=${api.name}`);
  await names(ranking).toEqual([api.name]);
  expect(await ranking.locator(".chart li").last().getAttribute("title")).toMatch(/: [1-9]/);
});
