import type { Json, JsonObject } from "../../../machinery/json.ts";
import { JSON_TYPE, PROTOBUF_TYPE, YAML_TYPE } from "../request/media.ts";
import { type Operation, operationsOf, tagOf } from "./operations.ts";
import { parameter } from "./parameters.ts";
import type { Schemas } from "./schemas.ts";
import type { Surface } from "./surface.ts";

type PathItem = readonly [path: string, item: JsonObject];

const JSON_AND_YAML = [JSON_TYPE, YAML_TYPE];
const PATCHES = ["application/apply-patch+yaml", "application/json-patch+json", "application/merge-patch+json"];
const REASONS: Readonly<Record<number, string>> = { 200: "OK", 201: "Created", 202: "Accepted" };

export function pathsOf(surface: Surface, schemas: Schemas): PathItem[] {
  const byPath = Map.groupBy(operationsOf(surface), ({ path }) => path);
  return [...byPath].map(([path, operations]) => {
    const inPath = (["name", "namespace"] as const).filter((name) => path.includes(`{${name}}`));
    const parameters = [...inPath, "pretty" as const].map((name) => parameter(name, schemas.dialect));
    const methods = operations.map((operation) => [operation.method, describe(operation, surface, schemas)]);
    return [path, { ...Object.fromEntries(methods), parameters }];
  });
}

/** kubectl makes a strategic merge patch only where this list offers one. */
function consumed({ action }: Operation, { isBuiltin }: Surface): string[] {
  if (action === "patch") return isBuiltin ? [...PATCHES, "application/strategic-merge-patch+json"] : PATCHES;
  return isBuiltin ? ["*/*"] : JSON_AND_YAML;
}

function produced({ action, answer }: Operation, { isBuiltin }: Surface): string[] {
  if (!answer) return ["*/*"];
  if (!isBuiltin) return JSON_AND_YAML;
  const streams = /list|watch/.test(action) ? [`${JSON_TYPE};stream=watch`, `${PROTOBUF_TYPE};stream=watch`] : [];
  return [...JSON_AND_YAML, PROTOBUF_TYPE, ...streams];
}

function content(mediaTypes: readonly string[], schema: JsonObject): JsonObject {
  return Object.fromEntries(mediaTypes.map((mediaType) => [mediaType, { schema }]));
}

function describe(operation: Operation, surface: Surface, schemas: Schemas): JsonObject {
  const { body, answer, codes } = operation;
  const { group, version, kind } = operation.payload;
  const isV2 = schemas.dialect === "v2";
  const consumes = consumed(operation, surface);
  const produces = produced(operation, surface);

  const schema = answer ? schemas.refer(answer) : { type: "string" };
  const answered = isV2 ? { schema } : { content: content(produces, schema) };
  const responses = Object.fromEntries(codes.map((code) => [code, { description: REASONS[code], ...answered }]));

  const parameters: Json[] = operation.parameters.map((name) => parameter(name, schemas.dialect));
  const required = body?.isRequired || undefined;
  if (body && isV2) parameters.unshift({ name: "body", in: "body", required, schema: schemas.refer(body.name) });
  const requestBody = body && { content: content(consumes, schemas.refer(body.name)), required };

  return {
    tags: [tagOf(surface)],
    description: operation.description,
    operationId: operation.id,
    parameters: parameters.length ? parameters : undefined,
    ...(isV2 ? { consumes, produces, schemes: ["https"] } : { requestBody }),
    responses: { ...responses, 401: { description: "Unauthorized" } },
    "x-kubernetes-action": operation.action,
    "x-kubernetes-group-version-kind": { group, version, kind },
  };
}
