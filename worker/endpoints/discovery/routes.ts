import { Hono } from "hono";
import { etag } from "hono/etag";
import type { APIGroupDiscovery } from "../../../apis/generated/apidiscovery.v2.ts";
import { builtinType } from "../../../apis/types.ts";
import type { JsonObject } from "../../../machinery/json.ts";
import type { KubeObject } from "../../../machinery/object.ts";
import { noSuchPath } from "../../../machinery/status.ts";
import type { Catalog } from "../../contracts/catalog.ts";
import { withAggregatedResources } from "../aggregation/discovery.ts";
import type { DocumentCache } from "../aggregation/documents.ts";
import type { ApiCall, ApiEnv } from "../request/call.ts";
import { acceptedChoices, JSON_TYPE, negotiatePlain } from "../request/media.ts";
import { paced } from "../response/paced.ts";
import { answer, respond } from "../response/respond.ts";
import { discoverGroups } from "./groups.ts";
import { legacyGroup, legacyResourceList } from "./legacy.ts";
import { withStorageHashes } from "./storage-hash.ts";

const FIXED_PATHS = [
  "/apis",
  "/healthz",
  "/livez",
  "/metrics",
  "/metrics/slis",
  "/openapi/v2",
  "/openapi/v3",
  "/readyz",
  "/version",
];
const AGGREGATED = `${JSON_TYPE};g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList`;

async function aggregated(
  documents: DocumentCache,
  call: ApiCall,
  groups: APIGroupDiscovery[],
): Promise<Response | undefined> {
  const isWanted = acceptedChoices(call.request).some(
    ({ type, parameters }) =>
      type === JSON_TYPE && parameters.get("as") === "APIGroupDiscoveryList" && parameters.get("v") === "v2",
  );
  if (!isWanted) return undefined;
  const items = await withAggregatedResources(documents, call, groups);
  const response = answer(
    paced(
      call,
      JSON.stringify({ kind: "APIGroupDiscoveryList", apiVersion: "apidiscovery.k8s.io/v2", metadata: {}, items }),
    ),
    AGGREGATED,
  );
  response.headers.set("vary", "Accept");
  return response;
}

function legacy(call: ApiCall, kind: string, document: JsonObject): Response {
  const shape = { apiVersion: "v1", kind, type: builtinType("v1", kind) };
  return respond(call, shape, { kind, ...document } as KubeObject, 200, negotiatePlain(call.request));
}

function groupNamed(catalog: Catalog, call: ApiCall, name: string): APIGroupDiscovery {
  const group = discoverGroups(catalog, call).find(({ metadata }) => (metadata.name ?? "") === name);
  if (!group) throw noSuchPath();
  return group;
}

async function resourceList(catalog: Catalog, call: ApiCall): Promise<Response> {
  const { group, version } = call.info;
  const found = groupNamed(catalog, call, group).versions?.find((candidate) => candidate.version === version);
  if (!found) throw noSuchPath();
  return legacy(
    call,
    "APIResourceList",
    await withStorageHashes(legacyResourceList(group, found), catalog.summarize(call)),
  );
}

function rootPaths(catalog: Catalog, call: ApiCall): string[] {
  const ofGroups = discoverGroups(catalog, call).flatMap(({ metadata: { name }, versions = [] }) => {
    const path = name ? `/apis/${name}` : "/api";
    return [path, ...versions.map(({ version }) => `${path}/${version}`)];
  });
  return [...ofGroups, ...FIXED_PATHS].sort();
}

export const discovery = (catalog: Catalog, documents: DocumentCache): Hono<ApiEnv> =>
  new Hono<ApiEnv>()
    .get("/", ({ var: { call } }) => answer(JSON.stringify({ paths: rootPaths(catalog, call) }), JSON_TYPE))
    .get("/api", etag(), async ({ var: { call } }) => {
      const serverAddressByClientCIDRs = [{ clientCIDR: "0.0.0.0/0", serverAddress: call.info.url.host }];
      return (
        (await aggregated(documents, call, [groupNamed(catalog, call, "")])) ??
        legacy(call, "APIVersions", { versions: ["v1"], serverAddressByClientCIDRs })
      );
    })
    .get("/apis", etag(), async ({ var: { call } }) => {
      const groups = discoverGroups(catalog, call).filter(({ metadata }) => metadata.name);
      return (
        (await aggregated(documents, call, groups)) ??
        legacy(call, "APIGroupList", { apiVersion: "v1", groups: groups.map(legacyGroup) })
      );
    })
    .get("/apis/:group", ({ var: { call } }) =>
      legacy(call, "APIGroup", { apiVersion: "v1", ...legacyGroup(groupNamed(catalog, call, call.info.group)) }),
    )
    .get("/api/:version", ({ var: { call } }) => resourceList(catalog, call))
    .get("/apis/:group/:version", ({ var: { call } }) => resourceList(catalog, call));
