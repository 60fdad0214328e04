import { expect, test } from "vitest";
import { rootTenant } from "../support/server.ts";

const get = (path: string, init: RequestInit = {}) =>
  fetch(new URL(rootTenant().url).origin + path, { redirect: "manual", ...init });

test("sends a browser, and only a browser, from / to the console", async () => {
  expect((await get("/", { headers: { accept: "text/html,*/*" } })).headers.get("location")).toBe("/console/");
  expect((await get("/", { headers: { accept: "application/json" } })).status).toBe(404);
});

test("serves the page at every link without a token, under a strict policy", async () => {
  for (const path of ["/console", "/console/", "/console/shop/browse/pods/a.js"]) {
    const { status, headers } = await get(path);
    expect([status, headers.get("content-type"), headers.get("cache-control")]).toEqual([
      200,
      "text/html; charset=utf-8",
      "no-cache",
    ]);
    expect(headers.get("content-security-policy")).toMatch(/^default-src 'none'; script-src 'self';/);
    expect(headers.get("content-security-policy")).not.toContain("unsafe");
  }
});

test("serves the files that the page names, with their types", async () => {
  const urls = (await (await get("/console/")).text()).match(/\/console\/_\/[^"]+\?v=\w+/g) ?? [];
  const types = await Promise.all(urls.map(async (url) => (await get(url)).headers.get("content-type")?.split(";")[0]));
  expect(types).toEqual(["image/svg+xml", "text/css", "text/javascript"]);
});

test("serves no other file, and takes no write", async () => {
  for (const name of ["absent.js", "..%2Fopenapi%2Fdescriptions.json", "..%2F..%2Fworker.js", "a.constructor"])
    expect((await get(`/console/_/${name}`)).status).toBe(404);
  expect((await get("/console/", { method: "POST" })).status).toBe(404);
});
