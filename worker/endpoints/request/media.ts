import { notAcceptable, StatusError } from "../../../machinery/status.ts";

export const JSON_TYPE = "application/json";
export const YAML_TYPE = "application/yaml";
export const PROTOBUF_TYPE = "application/vnd.kubernetes.protobuf";

export type MediaType = typeof JSON_TYPE | typeof YAML_TYPE | typeof PROTOBUF_TYPE;
type Transform = "Table" | "PartialObjectMetadata" | "PartialObjectMetadataList";
/** How an answer is printed. `as` turns it into another kind, of `meta.k8s.io` at `version`. */
export type Format = {
  readonly media: MediaType;
  readonly as?: Transform;
  readonly version: string;
  /** What the client takes instead, if this is protobuf. */
  readonly alternative?: Format;
};
type Choice = { readonly type: string; readonly parameters: ReadonlyMap<string, string> };

const PLAIN_JSON: Format = { media: JSON_TYPE, version: "v1" };
const TRANSFORMS: readonly string[] = ["Table", "PartialObjectMetadata", "PartialObjectMetadataList"];

function parseChoice(text: string): Choice {
  const [type = "", ...parameters] = text.split(";").map((part) => part.trim());
  return {
    type: type.toLowerCase(),
    parameters: new Map(parameters.map((part) => part.split("=", 2) as [string, string])),
  };
}

/** A browser can set no header on a WebSocket, so, unlike Kubernetes, this also takes `?accept=` there. */
function acceptOf({ headers, url }: Request): string {
  return (headers.has("upgrade") && new URL(url).searchParams.get("accept")) || headers.get("accept") || "*/*";
}

/** Most wanted first. */
export function acceptedChoices(request: Request): Choice[] {
  const weight = ({ type, parameters }: Choice): number =>
    Number(parameters.get("q") ?? 1) - (type.endsWith("*") ? 1e-4 : 0);
  return acceptOf(request)
    .split(",")
    .map(parseChoice)
    .sort((a, b) => weight(b) - weight(a));
}

export function contentTypeOf(request: Request): string {
  return request.headers.get("content-type")?.split(";", 1)[0]?.trim().toLowerCase() ?? "";
}

function formatOf({ type, parameters }: Choice, hasProtobuf: boolean): Format | undefined {
  const media = type === "*/*" || type === "application/*" ? JSON_TYPE : type;
  if (media !== JSON_TYPE && media !== YAML_TYPE && media !== PROTOBUF_TYPE) return undefined;
  const [as, version = "v1"] = [parameters.get("as"), parameters.get("v")];
  if (as === undefined) return media === PROTOBUF_TYPE && !hasProtobuf ? undefined : { media, version };
  const isKnown =
    TRANSFORMS.includes(as) && parameters.get("g") === "meta.k8s.io" && (version === "v1" || version === "v1beta1");
  return isKnown && !(as === "Table" && media === PROTOBUF_TYPE) ? { media, as: as as Transform, version } : undefined;
}

/**
 * Unlike Kubernetes, this answers in JSON whenever the client would take it: bodies are stored as JSON. Only metadata
 * decodes to something else from protobuf, where its items have no kind.
 */
function preferred(formats: readonly Format[]): Format | undefined {
  const [first] = formats;
  if (first?.media !== PROTOBUF_TYPE) return first;
  const json = formats.find(({ media, as }) => media === JSON_TYPE && as === first.as);
  return first.as ? { ...first, alternative: json } : (json ?? first);
}

export function acceptedFormat(request: Request, hasProtobuf: boolean, hasTable = true): Format | undefined {
  if (request.headers.get("accept") === JSON_TYPE) return PLAIN_JSON;
  const formats = acceptedChoices(request).flatMap((choice) => formatOf(choice, hasProtobuf) ?? []);
  return preferred(hasTable ? formats : formats.filter(({ as }) => as !== "Table"));
}

/** For a document that is no object, and so can be neither a Table nor metadata. */
export function negotiatePlain(request: Request): Format {
  const formats = acceptedChoices(request).flatMap((choice) => formatOf(choice, true) ?? []);
  const format = preferred(formats.filter(({ as }) => !as));
  if (format) return format;
  const { code, reason, message } = notAcceptable([JSON_TYPE, YAML_TYPE, PROTOBUF_TYPE]);
  throw new StatusError(code, reason, message);
}

export function negotiate(request: Request, hasProtobuf: boolean, hasTable = true): Format {
  const format = acceptedFormat(request, hasProtobuf, hasTable);
  if (format) return format;
  throw notAcceptable([JSON_TYPE, YAML_TYPE, ...(hasProtobuf ? [PROTOBUF_TYPE] : [])]);
}
