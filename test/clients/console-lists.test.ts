// What a list shows is true, and what it offers is allowed.
import type { Browser } from "playwright-core";
import { afterAll, beforeAll, expect, test } from "vitest";
import { eventually, launchBrowser, signedIn } from "../support/browser.ts";
import {
  addCat,
  addMap,
  CAT_DEFINITION,
  catVersions,
  isLive,
  MAP_LIST,
  names,
  reader,
  shows,
} from "../support/console.ts";
import { TENANTS } from "../support/identity.ts";
import { newTenant, rootTenant } from "../support/server.ts";

let browser: Browser;
beforeAll(async () => {
  browser = await launchBrowser();
});
afterAll(() => browser.close());

test("headings follow a CRD's columns, and dates keep counting", async () => {
  const api = await newTenant();
  await addCat(api, [{ name: "Lives", type: "integer", jsonPath: ".lives" }], { fed: new Date().toISOString() });
  const page = await signedIn(browser, api, "browse/cats.pets.io");
  await shows(page, "Lives");
  await api.patch(CAT_DEFINITION, "merge", {
    spec: { versions: catVersions([{ name: "Fed", type: "date", jsonPath: ".fed" }]) },
  });
  await eventually(() => page.getByRole("columnheader").allTextContents()).toEqual(["Name", "Fed"]);
  const fed = () => page.getByRole("gridcell").nth(1).textContent();
  const first = await fed();
  expect(first).toMatch(/^\d+s$/);
  await eventually(fed).not.toBe(first);
});

test("a list comes back when its tenant is resumed", async () => {
  const api = await newTenant();
  const suspend = (suspended: boolean) =>
    rootTenant().patch(`${TENANTS}/${api.name}`, "merge", { spec: { suspended } });
  const page = await signedIn(browser, api, MAP_LIST);
  await isLive(page);
  await suspend(true);
  await shows(page, "This tenant is suspended");
  await suspend(false);
  await addMap(api, "after");
  await names(page).toEqual(["after"]);
});

test("Back returns to where the list was scrolled", async () => {
  const api = await newTenant();
  await Promise.all(Array.from({ length: 100 }, (_, i) => addMap(api, `m${100 + i}`)));
  const page = await signedIn(browser, api, MAP_LIST);
  await page.getByRole("grid").evaluate((grid) => grid.scrollTo(0, 2000));
  await page.getByRole("link", { name: "m160" }).click();
  await page.locator(".manifest").waitFor();
  await page.goBack();
  await names(page).toContain("m160");
});

test("someone with rights in one namespace is asked for it, keeps it, and is offered only what they may do", async () => {
  const api = await newTenant();
  await addMap(api, "mine");
  const page = await signedIn(browser, await reader(api, ["get", "list", "watch", "delete"]), "browse/configmaps");
  await shows(page, "Choose a namespace");
  await page.getByRole("textbox", { name: "Namespace" }).fill("default");
  await page.keyboard.press("Enter");
  await names(page).toContain("mine");
  await page.getByRole("link", { name: "Overview" }).click();
  await page.getByRole("link", { name: "ConfigMaps" }).click();
  await names(page).toContain("mine");
  expect(await page.getByRole("link", { name: "Create" }).count()).toBe(0);
  await page.getByRole("link", { name: "mine" }).click();
  await page.getByRole("button", { name: "Delete" }).waitFor();
  expect(await page.getByRole("button", { name: "Edit" }).count()).toBe(0);
});

test("the audit filter takes any name of a resource", async () => {
  const api = await newTenant();
  await addMap(api, "audited");
  const page = await signedIn(browser, api, "audit");
  for (const name of ["ConfigMaps", "configmap", "cm"]) {
    await page.getByRole("textbox", { name: "Resource" }).fill("pods");
    await page.keyboard.press("Enter");
    await shows(page, "No requests found");
    await page.getByRole("textbox", { name: "Resource" }).fill(name);
    await page.keyboard.press("Enter");
    await shows(page, "default/audited");
  }
});

test("on a phone, no button covers an object's text", async () => {
  const api = await newTenant();
  await addMap(api, "m");
  const page = await signedIn(browser, api, "browse/configmaps/m?namespace=default");
  await page.setViewportSize({ width: 375, height: 700 });
  const [actions, text] = await Promise.all(
    [".actions", ".scroller"].map((part) => page.locator(`.manifest > ${part}`).boundingBox()),
  );
  expect(actions.y + actions.height).toBeLessThanOrEqual(text.y);
});
