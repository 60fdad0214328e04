import { Hono } from "hono";
import { badRequest } from "../../machinery/status.ts";
import type { Admission } from "../contracts/admission.ts";
import type { Catalog } from "../contracts/catalog.ts";
import type { Registry } from "../registry/index.ts";
import { viewOf } from "../registry/view.ts";
import { getSelected, isSelective } from "../sharing/registry.ts";
import type { DocumentCache } from "./aggregation/documents.ts";
import { discovery } from "./discovery/routes.ts";
import { serveResource } from "./handlers/resources.ts";
import { createVerbs } from "./handlers/verbs.ts";
import type { OpenApiAssets } from "./openapi/assets.ts";
import type { MadeDocuments } from "./openapi/made-documents.ts";
import { serveOpenApi } from "./openapi/serve.ts";
import type { ApiEnv, Handler } from "./request/call.ts";
import { isSet } from "./request/info.ts";
import { respond } from "./response/respond.ts";
import { VERSION } from "./server/version.ts";

export interface ExportEndpointParts {
  /** Has only what the export reaches. */
  readonly catalog: Catalog;
  readonly registry: Registry;
  readonly admission: Admission;
  readonly documents: DocumentCache;
  readonly assets: OpenApiAssets;
  readonly made: MadeDocuments;
}

/** All that an export's URL serves. It is a router of its own, so a route that a tenant gains is not shared by accident. */
export function createExportEndpoints({
  catalog,
  registry,
  admission,
  documents,
  assets,
  made,
}: ExportEndpointParts): Hono<ApiEnv> {
  const verbs = createVerbs(registry, catalog);
  const get: Handler = async (call, target) => {
    // It would show an object as it was before it was shared.
    if (isSet(call.info.url.searchParams.get("history"))) throw badRequest("an export's URL does not serve history");
    if (!isSelective(call, target)) return verbs.get(call, target);
    const view = viewOf(target);
    return respond(call, view.shape, view.show(await getSelected(call, target)));
  };
  const handlers = { catalog, admission, subresources: {}, verbs: { ...verbs, get } };
  return new Hono<ApiEnv>()
    .get("/version", (c) => c.json(VERSION))
    .route("/", discovery(catalog, documents))
    .get("/openapi/*", ({ var: { call } }) =>
      serveOpenApi(call.request, call.info.path, catalog.publish(call), assets, (version, print) =>
        made.bodyOf(call, version, print),
      ),
    )
    .on("ALL", ["/api/:version/:resource/*", "/apis/:group/:version/:resource/*"], (c) =>
      serveResource(handlers, c.get("call")),
    );
}
