import { execFileSync } from "node:child_process";
import { type Browser, chromium, firefox, type Page } from "playwright-core";
import { expect, onTestFinished } from "vitest";
import type { Api } from "./api.ts";

const PATIENCE_MS = 30_000;
const JWT = /eyJ[\w-]+\.eyJ/;

/** There, Playwright sees neither downloads nor WebSockets, and cannot emulate a theme. */
export const IS_FIREFOX = process.env.BROWSER_ENGINE === "firefox";
export const TAB = { ignoreHTTPSErrors: true, viewport: { width: 1280, height: 760 } };

const onPath = (program: string) => execFileSync("which", [program], { encoding: "utf8" }).trim();

/** The `chromium` on PATH or, with `BROWSER_ENGINE=firefox`, `firefox-esr`. Neither is told the CAs of the tests' servers. */
// Playwright is held at 1.64: later ones send a command that Debian's Firefox does not know.
export function launchBrowser(): Promise<Browser> {
  if (IS_FIREFOX) return firefox.launch({ channel: "moz-firefox", executablePath: onPath("firefox-esr") });
  return chromium.launch({ executablePath: onPath("chromium"), args: ["--ignore-certificate-errors"] });
}

/** A fresh tab, closed with the test. The test fails on any uncaught error, policy violation or token in a URL. */
export async function openTab(browser: Browser): Promise<Page> {
  const page = await browser.newPage(TAB);
  page.setDefaultTimeout(PATIENCE_MS);
  const faults: string[] = [];
  const checkUrl = (url: string): unknown => JWT.test(url) && faults.push(`a token is in ${url}`);
  // Firefox reports a WebSocket that the server refused, or the page closed early, as if it were an uncaught error.
  page.on(
    "pageerror",
    ({ message, stack }) => / wss:\S+( was interrupted.*)?$/.test(message) || faults.push(String(stack)),
  );
  page.on("console", (message) => /Content Security|Trusted/i.test(message.text()) && faults.push(message.text()));
  page.on("request", (request) => checkUrl(request.url()));
  page.on("websocket", (socket) => checkUrl(socket.url()));
  page.on("framenavigated", (frame) => checkUrl(frame.url()));
  onTestFinished(async () => {
    await page.context().close();
    expect(faults).toEqual([]);
  });
  return page;
}

export function consoleUrl({ url, name }: Api, path = ""): string {
  return `${new URL(url).origin}/console/${name}/${path}`;
}

/** Follows a link into the tenant's console, through the sign-in form. */
export async function signedIn(browser: Browser, tenant: Api, path: string): Promise<Page> {
  const page = await openTab(browser);
  await page.goto(consoleUrl(tenant, path));
  await page.getByLabel("Token").fill(tenant.token);
  await page.getByRole("button", { name: "Sign in" }).click();
  await page.getByRole("button", { name: "Sign out" }).waitFor();
  return page;
}

/** `expect` for what a page will come to show. */
export function eventually<T>(read: () => Promise<T>): ReturnType<typeof expect.poll<T>> {
  return expect.poll(read, { timeout: PATIENCE_MS });
}
