// The console's static files. They hold no data, so anyone may fetch them; the page then uses the API like any client.
import { Hono } from "hono";
import { own } from "../../../machinery/json.ts";
import { noSuchPath } from "../../../machinery/status.ts";

/** workerd's disk service tells no media type. */
const MEDIA_TYPES: Readonly<Record<string, string>> = {
  html: "text/html; charset=utf-8",
  js: "text/javascript; charset=utf-8",
  css: "text/css; charset=utf-8",
  txt: "text/plain; charset=utf-8",
  svg: "image/svg+xml",
  woff2: "font/woff2",
};

const SAFETY_HEADERS = {
  "content-security-policy":
    "default-src 'none'; script-src 'self'; style-src 'self'; font-src 'self'; img-src 'self'; connect-src 'self'; " +
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'",
  "cross-origin-opener-policy": "same-origin",
  "cross-origin-resource-policy": "same-origin",
  "referrer-policy": "no-referrer",
  "x-content-type-options": "nosniff",
};

/** The page names each file with a digest of its content. */
const KEPT = "public, max-age=31536000, immutable";

async function serveFile(assets: Fetcher, name: string, caching: string): Promise<Response> {
  const type = own(MEDIA_TYPES, /^[\w-]+\.(\w+)$/.exec(name)?.[1] ?? "");
  const file = type ? await assets.fetch(`https://assets/console/${name}`) : undefined;
  if (!type || !file?.ok) throw noSuchPath();
  return new Response(file.body, { headers: { ...SAFETY_HEADERS, "content-type": type, "cache-control": caching } });
}

/** No tenant is named `_`, so every other path is free for the page's own links. */
export const consoleFiles = (assets: Fetcher): Hono =>
  new Hono()
    .get("/", (c, next) => (c.req.header("accept")?.includes("text/html") ? c.redirect("/console/") : next()))
    .get("/console/_/:name", (c) => serveFile(assets, c.req.param("name"), KEPT))
    .get("/console/*", () => serveFile(assets, "index.html", "no-cache"));
