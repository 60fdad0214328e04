import { Hono } from "hono";
import { etag } from "hono/etag";
import type { APIGroupDiscovery } from "../../../apis/generated/apidiscovery.v2.ts";
import { builtinType } from "../../../apis/types.ts";
import type { JsonObject } from "../../../machinery/json.ts";
import type { KubeObject } from "../../../machinery/object.ts";
import { noSuchPath } from "../../../machinery/status.ts";
import { withAggregatedResources } from "../aggregation/discovery.ts";
import type { ApiEnv, Exchange } from "../request/call.ts";
import { acceptedChoices, JSON_TYPE, negotiatePlain } from "../request/media.ts";
import { answer, respond } from "../response/respond.ts";
import { discoverGroups } from "./groups.ts";
import { legacyGroup, legacyResourceList } from "./legacy.ts";

const FIXED_PATHS = ["/apis", "/healthz", "/livez", "/metrics", "/openapi/v2", "/openapi/v3", "/readyz", "/version"];
const AGGREGATED = `${JSON_TYPE};g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList`;

async function aggregated(exchange: Exchange, groups: APIGroupDiscovery[]): Promise<Response | undefined> {
  const isWanted = acceptedChoices(exchange.request).some(
    ({ type, parameters }) =>
      type === JSON_TYPE && parameters.get("as") === "APIGroupDiscoveryList" && parameters.get("v") === "v2",
  );
  if (!isWanted) return undefined;
  const items = await withAggregatedResources(exchange, groups);
  const response = answer(
    JSON.stringify({ kind: "APIGroupDiscoveryList", apiVersion: "apidiscovery.k8s.io/v2", metadata: {}, items }),
    AGGREGATED,
  );
  response.headers.set("vary", "Accept");
  return response;
}

function legacy(exchange: Exchange, kind: string, document: JsonObject): Response {
  const shape = { apiVersion: "v1", kind, type: builtinType("v1", kind) };
  return respond(exchange, shape, { kind, ...document } as KubeObject, 200, negotiatePlain(exchange.request));
}

function groupNamed(exchange: Exchange, name: string): APIGroupDiscovery {
  const group = discoverGroups(exchange).find(({ metadata }) => (metadata.name ?? "") === name);
  if (!group) throw noSuchPath();
  return group;
}

function resourceList(exchange: Exchange): Response {
  const { group, version } = exchange.info;
  const found = groupNamed(exchange, group).versions?.find((candidate) => candidate.version === version);
  if (!found) throw noSuchPath();
  return legacy(exchange, "APIResourceList", legacyResourceList(group, found));
}

function rootPaths(exchange: Exchange): string[] {
  const ofGroups = discoverGroups(exchange).flatMap(({ metadata: { name }, versions = [] }) => {
    const path = name ? `/apis/${name}` : "/api";
    return [path, ...versions.map(({ version }) => `${path}/${version}`)];
  });
  return [...ofGroups, ...FIXED_PATHS].sort();
}

export const discovery = new Hono<ApiEnv>()
  .get("/", ({ env }) => answer(JSON.stringify({ paths: rootPaths(env) }), JSON_TYPE))
  .get("/api", etag(), async ({ env }) => {
    const serverAddressByClientCIDRs = [{ clientCIDR: "0.0.0.0/0", serverAddress: env.info.url.host }];
    return (
      (await aggregated(env, [groupNamed(env, "")])) ??
      legacy(env, "APIVersions", { versions: ["v1"], serverAddressByClientCIDRs })
    );
  })
  .get("/apis", etag(), async ({ env }) => {
    const groups = discoverGroups(env).filter(({ metadata }) => metadata.name);
    return (
      (await aggregated(env, groups)) ??
      legacy(env, "APIGroupList", { apiVersion: "v1", groups: groups.map(legacyGroup) })
    );
  })
  .get("/apis/:group", ({ env }) =>
    legacy(env, "APIGroup", { apiVersion: "v1", ...legacyGroup(groupNamed(env, env.info.group)) }),
  )
  .get("/api/:version", ({ env }) => resourceList(env))
  .get("/apis/:group/:version", ({ env }) => resourceList(env));
