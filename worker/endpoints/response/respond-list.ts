import { encodeList, wrap } from "../../../machinery/codecs/envelope.ts";
import { encodeYaml } from "../../../machinery/codecs/yaml-encode.ts";
import type { ListMeta } from "../../../machinery/generated/meta.v1.ts";
import { type JsonObject, parseJson, printJson } from "../../../machinery/json.ts";
import type { KubeObject } from "../../../machinery/object.ts";
import type { Resource } from "../../../machinery/resource.ts";
import { StatusError } from "../../../machinery/status.ts";
import type { Stored } from "../../../machinery/store/rpc.ts";
import { passOver, sizeOf } from "../../../machinery/work.ts";
import type { Pages } from "../../storage/list.ts";
import type { ApiCall } from "../request/call.ts";
import { type Format, JSON_TYPE, PROTOBUF_TYPE } from "../request/media.ts";
import { type ListText, listBody, pagesOf, withFirstPage } from "./list-body.ts";
import { paced } from "./paced.ts";
import { answer, isPretty, wrongTransform } from "./respond.ts";
import { metaVersion, partialOf, partialType, Tabulator } from "./transform.ts";

/** Objects in batches. Each is read when the one before has been sent, through `Pages` if the source has those. */
interface ListSource<Item = Stored> {
  batches(): AsyncIterable<readonly Item[]> | Iterable<readonly Item[]>;
  metadata(): ListMeta;
}

/** Turns a source's items into objects or JSON text, as `Codec` does for stored ones. */
export type ItemReader<Item> = {
  decode(items: readonly Item[]): Promise<KubeObject[]>;
  print(items: readonly Item[], isTyped: boolean): Promise<string[]>;
};

type Layout<Item> = {
  readonly head: JsonObject;
  readonly key: string;
  print(items: readonly Item[]): Promise<string[]>;
};

/** Such a list is in memory whole, three times over. */
const MAX_PROTOBUF_BYTES = 16 * 1024 * 1024;
export const PROTOBUF_ROOM = 3 * MAX_PROTOBUF_BYTES;
/** How many times the work of going over the objects once. */
const PASSES = { decoded: 2, indented: 3, yaml: 20 };

function charged<T>({ cluster }: ApiCall, objects: T[], passes: number): T[] {
  cluster.share.charge(passes * passOver(sizeOf(objects)));
  return objects;
}

function layoutOf<Item>(resource: Resource, reader: ItemReader<Item>, format: Format, call: ApiCall): Layout<Item> {
  const each =
    (show: (object: KubeObject) => JsonObject): Layout<Item>["print"] =>
    async (items) =>
      charged(call, await reader.decode(items), PASSES.decoded).map((object) => printJson(show(object)));
  if (format.as === "Table") {
    // A page that is printed again has to show the same ages.
    const now = call.now();
    const tabulator = new Tabulator(resource, format, { ...call, now: () => now });
    const head = { kind: "Table", apiVersion: metaVersion(format), columnDefinitions: tabulator.definitions };
    return { head, key: "rows", print: each((object) => tabulator.row(object)) };
  }
  if (format.as)
    return {
      head: { kind: format.as, apiVersion: metaVersion(format) },
      key: "items",
      print: each((object) => partialOf(object, format)),
    };
  const isTyped = resource.type.protobuf === undefined;
  return {
    head: { kind: resource.listKind, apiVersion: resource.apiVersion },
    key: "items",
    print: (items) => reader.print(items, isTyped),
  };
}

function jsonText<Item>(call: ApiCall, { head, key, print }: Layout<Item>, metadata: () => ListMeta): ListText<Item> {
  const lead = `${printJson(head).slice(0, -1)},"${key}":`;
  const indented = (items: string[]): string[] =>
    charged(call, items.map(parseItem), PASSES.indented).map((item) => `\n${printJson(item, 2)}`);
  // Kubernetes has null for the items of an empty list of metadata.
  const empty = lead + (head.kind === "PartialObjectMetadataList" ? "null" : "[]");
  return {
    async page(batch, isFirst) {
      const items = await print(batch);
      return (isFirst ? `${lead}[` : ",") + (isPretty(call.info.url.searchParams) ? indented(items) : items).join(",");
    },
    end: (isEmpty) => `${isEmpty ? empty : "]"},"metadata":${printJson(metadata())}}\n`,
  };
}

function yamlText<Item>(call: ApiCall, { head, key, print }: Layout<Item>, metadata: () => ListMeta): ListText<Item> {
  const lead = `${encodeYaml(head)}${key}:`;
  return {
    page: async (batch, isFirst) =>
      (isFirst ? `${lead}\n` : "") + encodeYaml(charged(call, (await print(batch)).map(parseItem), PASSES.yaml)),
    end: (isEmpty) => (isEmpty ? `${lead} []\n` : "") + encodeYaml({ metadata: metadata() }),
  };
}

function parseItem(item: string): JsonObject {
  return parseJson(item);
}

function hasPages<Item>(source: ListSource<Item>): source is ListSource<Item> & Pages<Item> {
  return "next" in source;
}

/** A protobuf message starts with its length, so this list cannot stream. */
async function protobufBody<Item>(
  call: ApiCall,
  resource: Resource,
  reader: ItemReader<Item>,
  source: ListSource<Item>,
  format: Format,
): Promise<Uint8Array> {
  const { protobuf } = format.as ? partialType : resource.type;
  const messages: Uint8Array[] = [];
  let bytes = 0;
  for await (const batch of source.batches()) {
    await call.cluster.share.turn();
    for (const object of charged(call, await reader.decode(batch), PASSES.decoded)) {
      const item = protobuf?.encode(object) ?? new Uint8Array();
      messages.push(item);
      bytes += item.length;
    }
    if (bytes > MAX_PROTOBUF_BYTES) {
      const why = `a list in protobuf may have at most ${MAX_PROTOBUF_BYTES} bytes: set a limit, or accept ${JSON_TYPE}`;
      throw new StatusError(406, "NotAcceptable", why);
    }
  }
  const message = encodeList(source.metadata(), messages);
  return format.as
    ? wrap(metaVersion(format), format.as, message)
    : wrap(resource.apiVersion, resource.listKind, message);
}

export async function respondList<Item = Stored>(
  call: ApiCall,
  resource: Resource,
  reader: ItemReader<Item>,
  source: ListSource<Item>,
  format: Format,
): Promise<Response> {
  if (format.as === "PartialObjectMetadata") throw wrongTransform(format.as, true);
  const inProtobuf = async (whole: ListSource<Item>): Promise<Response> =>
    answer(paced(call, await protobufBody(call, resource, reader, whole, format)), format.media);
  // Kubernetes prints a custom list's `continue` even when it is empty.
  const metadata = (): ListMeta => ({
    ...(resource.definedBy && !format.as && { continue: "" }),
    ...source.metadata(),
  });
  if (format.media === PROTOBUF_TYPE && !format.alternative) return inProtobuf(source);
  let pages: Pages<Item> = hasPages(source) ? source : await pagesOf(source.batches());
  if (format.alternative) {
    // Only a list of one page is worth holding whole for a client that takes JSON too.
    const first = await pages.next();
    if (pages.isDone) return inProtobuf({ batches: () => [first], metadata });
    pages = withFirstPage(first, pages);
  }
  const { media } = format.alternative ?? format;
  const text = (media === JSON_TYPE ? jsonText : yamlText)(call, layoutOf(resource, reader, format, call), metadata);
  return answer(await listBody(call, pages, text), media);
}
