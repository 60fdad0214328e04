import { type JsonObject, printJson } from "../../../machinery/json.ts";
import type { Published } from "../../contracts/catalog.ts";
import { customSchemas } from "./custom-schemas.ts";
import { pathsOf } from "./paths.ts";
import type { Dialect, Schemas } from "./schemas.ts";
import { isBuiltin, type Surface, surfaceOf } from "./surface.ts";

/** Some entries of a document's schemas, or of its paths. */
export type Part = { readonly section: "schemas" | "paths"; readonly entries: Iterable<readonly [string, JsonObject]> };

export const INFO = { title: "Kubernetes", version: "1.34" };
export const BEARER_TOKEN = {
  type: "apiKey",
  description: "Bearer Token authentication",
  name: "authorization",
  in: "header",
};

/** All schemas, then all paths. Only one custom schema is held at a time: together they may not fit in memory. */
export async function* partsOf(resources: readonly Published[], schemas: Schemas): AsyncGenerator<Part> {
  const surfaces: Surface[] = [];
  for (const published of resources) {
    const resource = await published.load();
    if (!resource) continue;
    surfaces.push(surfaceOf(resource, schemas));
    if (!isBuiltin(resource)) yield { section: "schemas", entries: customSchemas(resource, schemas) };
  }
  yield { section: "schemas", entries: schemas.definitions() };
  for (const surface of surfaces) yield { section: "paths", entries: pathsOf(surface, schemas) };
}

function opening(dialect: Dialect): string {
  const info = printJson(INFO);
  const security = printJson({ BearerToken: BEARER_TOKEN });
  return dialect === "v2"
    ? `{"swagger":"2.0","info":${info},"securityDefinitions":${security},"security":[{"BearerToken":[]}],"definitions":{`
    : `{"openapi":"3.0.0","info":${info},"components":{"securitySchemes":${security},"schemas":{`;
}

export async function* printDocument(parts: AsyncIterable<Part>, dialect: Dialect): AsyncGenerator<Uint8Array> {
  const encoder = new TextEncoder();
  const startOfPaths = dialect === "v2" ? '},"paths":{' : '}},"paths":{';
  let current: Part["section"] = "schemas";
  let separator = "";
  yield encoder.encode(opening(dialect));
  for await (const { section, entries } of parts) {
    const members = Array.from(entries, ([name, value]) => `${printJson(name)}:${printJson(value)}`);
    if (!members.length) continue;
    yield encoder.encode((section === current ? separator : startOfPaths) + members.join(","));
    current = section;
    separator = ",";
  }
  yield encoder.encode(`${current === "paths" ? "" : startOfPaths}}}`);
}
