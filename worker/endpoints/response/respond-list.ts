import { encodeList, wrap } from "../../../machinery/codecs/envelope.ts";
import { encodeYaml } from "../../../machinery/codecs/yaml-encode.ts";
import type { ListMeta } from "../../../machinery/generated/meta.v1.ts";
import { type JsonObject, parseJson, printJson } from "../../../machinery/json.ts";
import type { KubeObject } from "../../../machinery/object.ts";
import type { Resource } from "../../../machinery/resource.ts";
import { StatusError } from "../../../machinery/status.ts";
import type { Stored } from "../../../machinery/store/rpc.ts";
import type { ApiCall } from "../request/call.ts";
import { type Format, JSON_TYPE, PROTOBUF_TYPE } from "../request/media.ts";
import { answer, isPretty, wrongTransform } from "./respond.ts";
import { metaVersion, partialOf, partialType, Tabulator } from "./transform.ts";

/** Objects in batches. Each is read when the one before has been sent. */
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

const utf8 = new TextEncoder();

function layoutOf<Item>(resource: Resource, reader: ItemReader<Item>, format: Format, call: ApiCall): Layout<Item> {
  const each =
    (show: (object: KubeObject) => JsonObject): Layout<Item>["print"] =>
    async (items) =>
      (await reader.decode(items)).map((object) => printJson(show(object)));
  if (format.as === "Table") {
    const tabulator = new Tabulator(resource, format, call);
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

/** The metadata comes last, since only then is it known where the next page starts. */
async function* jsonChunks<Item>(
  { head, key, print }: Layout<Item>,
  source: ListSource<Item>,
  isIndented: boolean,
): AsyncGenerator<string, string> {
  let lead = `${printJson(head).slice(0, -1)},"${key}":[`;
  let isFirst = true;
  for await (const batch of source.batches()) {
    if (batch.length === 0) continue;
    const items = await print(batch);
    yield lead + (isIndented ? items.map((item) => `\n${printJson(parseJson(item), 2)}`) : items).join(",");
    [lead, isFirst] = [",", false];
  }
  // Kubernetes has null for the items of an empty list of metadata.
  const empty = head.kind === "PartialObjectMetadataList" ? `${lead.slice(0, -1)}null` : `${lead}]`;
  return `${isFirst ? empty : "]"},"metadata":${printJson(source.metadata())}}\n`;
}

async function* yamlChunks<Item>(
  { head, key, print }: Layout<Item>,
  source: ListSource<Item>,
): AsyncGenerator<string, string> {
  let lead = `${encodeYaml(head)}${key}:\n`;
  for await (const batch of source.batches()) {
    if (batch.length === 0) continue;
    yield lead + encodeYaml((await print(batch)).map((item) => parseJson(item)));
    lead = "";
  }
  return (lead && `${lead.trimEnd()} []\n`) + encodeYaml({ metadata: source.metadata() });
}

/** A short list goes whole, so that a failure can still be a Status. A long one streams, in the memory of a page. */
async function bodyOf(chunks: AsyncGenerator<string, string>): Promise<BodyInit> {
  const first = await chunks.next();
  if (first.done) return first.value;
  const second = await chunks.next();
  if (second.done) return first.value + second.value;
  const { readable, writable } = new IdentityTransformStream();
  const writer = writable.getWriter();
  const pump = async (): Promise<void> => {
    await writer.write(utf8.encode(first.value));
    for (let chunk: IteratorResult<string, string> = second; ; chunk = await chunks.next()) {
      await writer.write(utf8.encode(chunk.value));
      if (chunk.done) return writer.close();
    }
  };
  // Cutting the stream is the only way left to say that the list is not whole.
  pump().catch((error) => writer.abort(error).catch(() => {}));
  return readable;
}

/** A protobuf message starts with its length, so this list cannot stream. */
async function protobufBody<Item>(
  resource: Resource,
  reader: ItemReader<Item>,
  source: ListSource<Item>,
  format: Format,
): Promise<Uint8Array> {
  const { protobuf } = format.as ? partialType : resource.type;
  const messages: Uint8Array[] = [];
  let bytes = 0;
  for await (const batch of source.batches()) {
    for (const object of await reader.decode(batch)) {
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
  const query = call.info.url.searchParams;
  if (format.as === "PartialObjectMetadata") throw wrongTransform(format.as, true);
  if (format.media === PROTOBUF_TYPE) return answer(await protobufBody(resource, reader, source, format), format.media);
  const layout = layoutOf(resource, reader, format, call);
  // Kubernetes prints a custom list's `continue` even when it is empty.
  const listed =
    resource.definedBy && !format.as
      ? { batches: () => source.batches(), metadata: () => ({ continue: "", ...source.metadata() }) }
      : source;
  const chunks = format.media === JSON_TYPE ? jsonChunks(layout, listed, isPretty(query)) : yamlChunks(layout, listed);
  return answer(await bodyOf(chunks), format.media);
}
