import { encodeWatchEvent } from "../../../machinery/codecs/envelope.ts";
import type { ObjectMeta, Status } from "../../../machinery/generated/meta.v1.ts";
import { printJson } from "../../../machinery/json.ts";
import type { KubeObject } from "../../../machinery/object.ts";
import type { ObjectType } from "../../../machinery/schema/object-type.ts";
import { emptyObject } from "../../../machinery/shape.ts";
import type { StoredEvent } from "../../../machinery/store/frames.ts";
import { passOver, sizeOf } from "../../../machinery/work.ts";
import type { Storage } from "../../storage/storage.ts";
import type { ApiCall } from "../request/call.ts";
import { type Format, PROTOBUF_TYPE } from "../request/media.ts";
import { statusType, toProtobuf } from "../response/respond.ts";
import { partialOf, partialType, Tabulator } from "../response/transform.ts";

/** One event: a line of JSON, or a protobuf message. */
export type Message = string | Uint8Array;

/** Prints one watch's events in the format that its client asked for. */
export class EventPrinter {
  readonly #storage: Storage;
  readonly #format: Format;
  readonly #tabulator: Tabulator | undefined;
  #owesColumns = true;

  constructor(storage: Storage, format: Format, call: ApiCall) {
    this.#storage = storage;
    this.#format = format;
    this.#tabulator = format.as === "Table" ? new Tabulator(storage.resource, format, call) : undefined;
  }

  /** A Table's rows depend on the time, and on whether its columns have been sent. */
  get isRepeatable(): boolean {
    return !this.#tabulator;
  }

  /** Otherwise stored text is passed on as it is. */
  get decodes(): boolean {
    return Boolean(this.#format.as) || this.#format.media === PROTOBUF_TYPE;
  }

  async changes(events: readonly StoredEvent[]): Promise<Message[]> {
    const { codec, call } = this.#storage;
    if (!this.decodes) {
      return (await codec.print(events, true)).map((object, i) => `{"type":"${events[i]?.type}","object":${object}}\n`);
    }
    const objects = await codec.decode(events);
    call.cluster.share.charge(2 * passOver(sizeOf(objects)));
    return objects.map((object, i) => this.#object(events[i]?.type ?? "", object));
  }

  bookmark(metadata: ObjectMeta): Message {
    const { resource, codec } = this.#storage;
    const empty = emptyObject(resource, {
      ...metadata,
      resourceVersion: codec.versionAt(Number(metadata.resourceVersion)),
    });
    // Kubernetes prints a built-in kind's unset replicas as 0 here.
    const hasReplicas = resource.scale && !resource.definedBy;
    return this.#object(
      "BOOKMARK",
      hasReplicas ? { ...empty, spec: { ...(empty.spec as object), replicas: 0 } } : empty,
    );
  }

  error(status: Status): Message {
    return this.#event("ERROR", statusType, status);
  }

  #object(type: string, object: KubeObject): Message {
    if (!this.#format.as) return this.#event(type, this.#storage.resource.type, object);
    if (!this.#tabulator) return this.#event(type, partialType, partialOf(object, this.#format));
    // The bookmark that ends the first events says so in an annotation, for which a Table has no place but a row.
    const hasRow = type !== "BOOKMARK" || object.metadata.annotations !== undefined;
    const table = this.#tabulator.table(
      object.metadata.resourceVersion,
      hasRow ? [object] : [],
      hasRow && this.#owesColumns,
    );
    this.#owesColumns &&= !hasRow;
    return this.#event(type, partialType, table);
  }

  #event<T extends { apiVersion?: string; kind?: string }>(
    type: string,
    objectType: ObjectType<T>,
    object: T,
  ): Message {
    if (this.#format.media === PROTOBUF_TYPE) return encodeWatchEvent(type, toProtobuf(objectType, object));
    return `${printJson({ type, object })}\n`;
  }
}
