import type { PartialObjectMetadata, Status, Table } from "../machinery/generated/meta.v1.ts";
import type { ObjectHistory, ObjectRevision } from "../machinery/history.ts";
import type { JsonObject } from "../machinery/json.ts";
import { ignoreNotFound, StatusError } from "../machinery/status.ts";
import {
  acceptAs,
  type List,
  type ListOptions,
  listQuery,
  paged,
  type Row,
  rowsOf,
  type Selection,
  selectionQuery,
  type TableOptions,
} from "./collection.ts";
import {
  type ApplyOptions,
  type DeleteOptions,
  deleting,
  type GetOptions,
  type JsonPatchOperation,
  type WriteOptions,
} from "./options.ts";
import {
  type ApiObject,
  collectionPath,
  type Input,
  type MergePatch,
  objectPath,
  type ResourceRef,
  type Target,
} from "./ref.ts";
import type { RequestOptions, Transport } from "./transport.ts";
import { type Source, type WatchEvent, type WatchOptions, watch } from "./watch/watch.ts";

const DEFAULT_APPLIER = "edgeplane-client";

/**
 * The verbs of one resource. An object's own namespace comes first, then this one's, then the client's default.
 * Without a namespace here, lists and watches span all namespaces.
 */
export class ResourceClient<T extends ApiObject> {
  readonly ref: ResourceRef<T>;
  readonly namespace: string | undefined;
  readonly #transport: Transport;

  constructor(transport: Transport, ref: ResourceRef<T>, namespace?: string) {
    this.#transport = transport;
    this.ref = ref;
    this.namespace = namespace || undefined;
  }

  get(target: Target, options: GetOptions = {}): Promise<T> {
    return this.#read(target, options);
  }

  async getOrUndefined(target: Target, options: GetOptions = {}): Promise<T | undefined> {
    return this.get(target, options).catch(ignoreNotFound);
  }

  getMetadata(target: Target, options: GetOptions = {}): Promise<PartialObjectMetadata> {
    return this.#read(target, options, acceptAs("PartialObjectMetadata"));
  }

  /** One request: everything, or one page if there is a `limit`. */
  async list(options: ListOptions = {}): Promise<List<T>> {
    const { metadata, items } = await this.#list<Partial<List<T>> & Pick<List<T>, "metadata">>(options);
    // Lists of built-in kinds leave these out of their items.
    const { apiVersion, kind } = this.ref;
    return { metadata, items: (items ?? []).map((item) => ({ apiVersion, kind, ...item })) };
  }

  async listMetadata(options: ListOptions = {}): Promise<List<PartialObjectMetadata>> {
    const { metadata, items } = await this.#list<List<PartialObjectMetadata>>(options, "PartialObjectMetadataList");
    return { metadata, items: items ?? [] };
  }

  /** The columns that `kubectl get` prints. */
  table(options: ListOptions & TableOptions = {}): Promise<Table> {
    return this.#list(options, "Table");
  }

  /** Page after page, all at one revision. */
  pages(options: ListOptions = {}): AsyncGenerator<List<T>> {
    return paged((page) => this.list(page), options);
  }

  /** Object after object, fetched a page at a time. */
  async *all(options: ListOptions = {}): AsyncGenerator<T> {
    for await (const { items } of this.pages(options)) yield* items;
  }

  /** An object's recent revisions, newest first, fetched a page at a time. Only edgeplane serves them. */
  async *history(target: Target, { signal }: Pick<GetOptions, "signal"> = {}): AsyncGenerator<ObjectRevision<T>> {
    const read = ({ continue: token }: ListOptions): Promise<ObjectHistory<T>> =>
      this.#transport.request(this.#path(target), { query: { history: true, continue: token }, signal });
    for await (const { kind, revisions } of paged(read, {})) {
      if (kind !== "History")
        throw new StatusError(406, "NotAcceptable", `the server keeps no history of ${this.ref.plural}`);
      yield* revisions;
    }
  }

  /** What exists, then every change. It resumes after a lost connection, and lists again after lost history. */
  watch(options: WatchOptions = {}): AsyncGenerator<WatchEvent<T>> {
    return this.#watch<T, T>({ list: (page) => this.list(page), unpack: (object) => [object] }, options);
  }

  watchMetadata(options: WatchOptions = {}): AsyncGenerator<WatchEvent<PartialObjectMetadata>> {
    const accept = acceptAs("PartialObjectMetadata");
    return this.#watch<PartialObjectMetadata, PartialObjectMetadata>(
      { accept, list: (page) => this.listMetadata(page), unpack: (object) => [object] },
      options,
    );
  }

  /** Each `SYNC` brings the columns. */
  watchTable({ includeObject, ...options }: WatchOptions & TableOptions = {}): AsyncGenerator<WatchEvent<Row>> {
    const list: Source<Row>["list"] = async (page) => {
      const table = await this.table({ ...page, includeObject });
      return { metadata: table.metadata, items: rowsOf(table), columns: table.columnDefinitions ?? [] };
    };
    const columnsOf = ({ columnDefinitions }: Table): Table["columnDefinitions"] => columnDefinitions;
    return this.#watch(
      { accept: acceptAs("Table"), query: { includeObject }, list, unpack: rowsOf, columnsOf },
      options,
    );
  }

  async create(object: Input<T>, options: Omit<WriteOptions, "subresource"> = {}): Promise<T> {
    const path = collectionPath(this.ref, this.#namespaceOf(object as Target));
    return this.#transport.request(path, this.#writing("POST", this.#typed(object), options));
  }

  update(object: T | Input<T>, options: WriteOptions = {}): Promise<T> {
    return this.#write(object as Target, "PUT", this.#typed(object), options);
  }

  updateStatus(object: T | Input<T>, options: WriteOptions = {}): Promise<T> {
    return this.update(object, { ...options, subresource: "status" });
  }

  /** Server-side apply: creates the object, or makes this manager's fields exactly these. */
  apply(object: Input<T>, options: ApplyOptions = {}): Promise<T> {
    const fieldManager = options.fieldManager ?? this.#transport.options.fieldManager ?? DEFAULT_APPLIER;
    const body = this.#typed(object);
    return this.#write(object as Target, "PATCH", body, { ...options, fieldManager }, "application/apply-patch+yaml");
  }

  mergePatch(target: Target, patch: MergePatch<T>, options: WriteOptions = {}): Promise<T> {
    return this.#write(target, "PATCH", patch, options, "application/merge-patch+json");
  }

  /** For built-in kinds only. */
  strategicMergePatch(target: Target, patch: MergePatch<T> | JsonObject, options: WriteOptions = {}): Promise<T> {
    return this.#write(target, "PATCH", patch, options, "application/strategic-merge-patch+json");
  }

  jsonPatch(target: Target, patch: readonly JsonPatchOperation[], options: WriteOptions = {}): Promise<T> {
    return this.#write(target, "PATCH", patch, options, "application/json-patch+json");
  }

  /** The answer is the object while finalizers hold it; once it is gone, the object or a Status, by kind. */
  async delete(target: Target, options: DeleteOptions = {}): Promise<T | Status> {
    return this.#transport.request(this.#path(target), deleting(options));
  }

  async deleteCollection(options: DeleteOptions & Selection = {}): Promise<void> {
    const path = collectionPath(this.ref, this.#namespaceOf(""));
    await this.#transport.request(path, { ...deleting(options), query: selectionQuery(options) });
  }

  /** A subresource with a kind of its own, such as `scale`, `token`, `binding` or `eviction`. */
  async subresource<Answer>(target: Target, name: string, options: RequestOptions = {}): Promise<Answer> {
    return this.#transport.request(this.#path(target, name), options);
  }

  #namespaceOf(target: Target): string {
    const own = typeof target === "string" ? undefined : target.metadata?.namespace;
    return own || this.namespace || this.#transport.options.namespace || "default";
  }

  #path(target: Target, subresource?: string): string {
    const name = typeof target === "string" ? target : target.metadata?.name;
    return objectPath(this.ref, this.#namespaceOf(target), name) + (subresource ? `/${subresource}` : "");
  }

  #typed(object: T | Input<T>): object {
    return { ...(object as object), apiVersion: this.ref.apiVersion, kind: this.ref.kind };
  }

  async #read<Answer>(target: Target, options: GetOptions, accept?: string): Promise<Answer> {
    const { subresource, resourceVersion, signal } = options;
    return this.#transport.request(this.#path(target, subresource), { query: { resourceVersion }, accept, signal });
  }

  async #list<Answer>(options: ListOptions & TableOptions, as?: string): Promise<Answer> {
    return this.#transport.request(collectionPath(this.ref, this.namespace), {
      query: { ...listQuery(options), includeObject: options.includeObject },
      accept: as && acceptAs(as),
      signal: options.signal,
    });
  }

  #watch<Item, Sent>(
    view: Omit<Source<Item, Sent>, "transport" | "path">,
    options: WatchOptions,
  ): AsyncGenerator<WatchEvent<Item>> {
    return watch({ ...view, transport: this.#transport, path: collectionPath(this.ref, this.namespace) }, options);
  }

  #writing(method: string, body: unknown, options: ApplyOptions): RequestOptions {
    const { dryRun, fieldManager = this.#transport.options.fieldManager, fieldValidation, force, signal } = options;
    const query = { dryRun: dryRun ? "All" : undefined, fieldManager, fieldValidation, force };
    return { method, body, query, signal };
  }

  async #write(target: Target, method: string, body: unknown, options: ApplyOptions, contentType?: string): Promise<T> {
    const request = { ...this.#writing(method, body, options), contentType };
    return this.#transport.request(this.#path(target, options.subresource), request);
  }
}
