import { printJson } from "../../../machinery/json.ts";
import { sha256 } from "../../../machinery/sha256.ts";
import { noSuchPath, notAcceptable } from "../../../machinery/status.ts";
import type { Published } from "../../contracts/catalog.ts";
import { acceptedChoices, JSON_TYPE } from "../request/media.ts";
import type { OpenApiAssets } from "./assets.ts";
import { type Part, partsOf, printDocument } from "./document.ts";
import type { Printing } from "./made-documents.ts";
import { rootOf } from "./operations.ts";
import { type Dialect, Schemas } from "./schemas.ts";
import { encodeDocument } from "./v2-protobuf.ts";

/** What aggregated servers add. */
export interface Foreign {
  /** Their entries in the index of v3. */
  readonly roots?: readonly string[];
  /** Changes whenever what `merge` adds to v2 does. */
  readonly schemaVersion?: string;
  merge?(local: AsyncIterable<Part>): AsyncIterable<Part>;
}

/** Gives the body of a document. `version` is the same only for the same bytes. */
export type BodyOf = (version: string, print: Printing) => Promise<BodyInit>;

/** Clients ask for it with `@` before `v1.0`, which no media type may hold. */
const V2_PROTOBUF_TYPE = "application/com.github.proto-openapi.spec.v2.v1.0+protobuf";

const REVALIDATED = "no-cache, private";
/** Kubernetes says `public`, but a tenant's schemas must stay out of shared caches. */
const KEPT = "private, max-age=31536000, immutable";

/** Answers for `path`, which starts with `/openapi/`. */
export function serveOpenApi(
  request: Request,
  path: string,
  resources: readonly Published[],
  assets: OpenApiAssets,
  bodyOf: BodyOf,
  foreign: Foreign = {},
): Promise<Response> {
  if (path === "/openapi/v2") return serveV2(request, resources, assets, bodyOf, foreign);
  const byRoot = Map.groupBy(resources, ({ apiVersion }) => rootOf(apiVersion));
  if (path === "/openapi/v3") return serveIndex(byRoot, assets, foreign);
  const members = path.startsWith("/openapi/v3/") && byRoot.get(path.slice("/openapi/v3/".length));
  if (!members) throw noSuchPath();
  return serveV3(request, members, assets, bodyOf);
}

/** client-go puts the server's own path, and so the tenant, before a URL that starts with `/openapi/v3`. */
async function serveIndex(
  byRoot: Map<string, Published[]>,
  assets: OpenApiAssets,
  { roots = [] }: Foreign,
): Promise<Response> {
  const paths: Record<string, { serverRelativeURL: string }> = {};
  for (const [root, members] of byRoot)
    paths[root] = { serverRelativeURL: `/openapi/v3/${root}?hash=${await hashOf(members, assets)}` };
  for (const root of roots) paths[root] = { serverRelativeURL: `/openapi/v3/${root}` };
  return new Response(printJson({ paths }), { headers: { "content-type": JSON_TYPE, "cache-control": REVALIDATED } });
}

async function serveV3(
  request: Request,
  resources: readonly Published[],
  assets: OpenApiAssets,
  bodyOf: BodyOf,
): Promise<Response> {
  const type = negotiate(request, [JSON_TYPE]);
  const hash = await hashOf(resources, assets);
  const url = new URL(request.url);
  const wanted = url.searchParams.get("hash");
  if (wanted && wanted !== hash) {
    const headers = { location: `${url.pathname}?hash=${hash}`, "cache-control": REVALIDATED };
    return new Response(null, { status: 301, headers });
  }
  const body = () => bodyOf(`v3 ${hash}`, () => printDocument(load(resources, "v3", assets), "v3"));
  return respond(request, body, { type, hash, caching: wanted ? KEPT : REVALIDATED });
}

async function serveV2(
  request: Request,
  resources: readonly Published[],
  assets: OpenApiAssets,
  bodyOf: BodyOf,
  foreign: Foreign,
): Promise<Response> {
  const type = negotiate(request, [JSON_TYPE, V2_PROTOBUF_TYPE]);
  const hash = await hashOf(resources, assets, foreign.schemaVersion);
  const print: Printing = () => {
    const local = load(resources, "v2", assets);
    const parts = foreign.merge?.(local) ?? local;
    return type === JSON_TYPE ? printDocument(parts, "v2") : encodeDocument(parts);
  };
  return respond(request, () => bodyOf(`v2 ${type} ${hash}`, print), { type, hash, caching: REVALIDATED });
}

function negotiate(request: Request, offered: readonly string[]): string {
  for (const choice of acceptedChoices(request)) {
    const type = choice.type.replace("@", ".");
    if (type === "*/*" || type === "application/*") return JSON_TYPE;
    if (offered.includes(type)) return type;
  }
  throw notAcceptable(offered);
}

/** No body is made for a 304. */
async function respond(
  request: Request,
  body: () => Promise<BodyInit>,
  { type, hash, caching }: { type: string; hash: string; caching: string },
): Promise<Response> {
  const headers = { "content-type": type, etag: `"${hash}"`, "cache-control": caching, vary: "Accept" };
  if (request.headers.get("if-none-match")?.includes(headers.etag)) return new Response(null, { status: 304, headers });
  return new Response(await body(), { headers });
}

async function* load(resources: readonly Published[], dialect: Dialect, assets: OpenApiAssets): AsyncGenerator<Part> {
  yield* partsOf(resources, new Schemas(dialect, await assets.descriptions()));
}

/** Of what a document is made from, so that the index need not make any. */
async function hashOf(resources: readonly Published[], assets: OpenApiAssets, foreignVersion = ""): Promise<string> {
  const sources = printJson([
    await assets.buildId(),
    foreignVersion,
    resources.map(({ apiVersion, schemaVersion }) => [apiVersion, schemaVersion]),
  ]);
  const digest = await sha256(sources);
  return Array.from(new Uint8Array(digest, 0, 16), (byte) => byte.toString(16).padStart(2, "0").toUpperCase()).join("");
}
