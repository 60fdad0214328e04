// Running a service from the console.
import { join } from "node:path";
import type { Browser, Page } from "playwright-core";
import { afterAll, beforeAll, expect, test } from "vitest";
import { connect } from "../../client/node/index.ts";
import { consoleUrl, eventually, launchBrowser, signedIn } from "../support/browser.ts";
import { addMap, MAPS, press, shows } from "../support/console.ts";
import { edgeplane } from "../support/process.ts";
import { newTenant, rootTenant, scratchDir } from "../support/server.ts";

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

test("a tenant is backed up, suspended, resumed and deleted, and then leaves the switcher", async () => {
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
});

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
    const page = await browser.newPage();
    await page.goto(`${consoleUrl(api)}#once=${token}`);
    await shows(page, outcome);
    expect(page.url()).not.toContain(token);
    await page.context().close();
  }
});
