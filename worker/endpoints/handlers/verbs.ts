// One handler for each verb on a stored resource. They adapt HTTP to the registry, and decide nothing themselves.
import type { DeleteOptions } from "../../../machinery/generated/meta.v1.ts";
import { trackUpdate } from "../../../machinery/ownership/index.ts";
import type { Verb } from "../../../machinery/resource.ts";
import { detailsOf, notFound } from "../../../machinery/status.ts";
import type { Entry } from "../../../machinery/store/rpc.ts";
import { createObject } from "../../registry/create.ts";
import { deleteObject, deletePage } from "../../registry/delete.ts";
import { fieldWriter } from "../../registry/ownership.ts";
import { placed, type Target } from "../../registry/target.ts";
import { type Proposal, updateObject } from "../../registry/update.ts";
import { viewOf } from "../../registry/view.ts";
import { listRange, tooNew } from "../../storage/list.ts";
import { Storage } from "../../storage/storage.ts";
import type { Exchange } from "../request/call.ts";
import { readObject } from "../request/decode.ts";
import { isSet } from "../request/info.ts";
import { listOptions, revisionParameter, selectedRange } from "../request/list-options.ts";
import { JSON_TYPE } from "../request/media.ts";
import { deleteOptions, writeOptions } from "../request/options.ts";
import { answer, formatFor, isPretty, respond, respondSuccess } from "../response/respond.ts";
import { respondList } from "../response/respond-list.ts";
import { watch } from "../watch/endpoint.ts";
import { history } from "./history.ts";
import { APPLY_PATCH, applyProposal, patchProposal, patchTypeOf } from "./patch.ts";

export type Handler = (exchange: Exchange, target: Target) => Promise<Response>;

const get: Handler = async (exchange, target) => {
  const { resource, namespace, name } = target;
  const query = exchange.info.url.searchParams;
  if (isSet(query.get("history"))) return history(exchange, target);
  const view = viewOf(target);
  const format = formatFor(exchange, view.shape);
  const notOlderThan = revisionParameter(query) ?? 0;
  const storage = await Storage.open(exchange, resource);
  const { entry, head } = await storage.readEntry(namespace, name);
  if (head < notOlderThan) throw tooNew(notOlderThan, head, {});
  if (!entry) throw notFound(resource, name);
  const isAsStored = view.shape === resource && format.media === JSON_TYPE && !format.as && !isPretty(query);
  if (isAsStored) return answer(`${await storage.codec.print([entry], true)}\n`, JSON_TYPE);
  const object = await storage.codec.decodeOne(entry);
  view.assertReadable?.(object);
  return respond(exchange, view.shape, view.show(object), 200, format);
};

const list: Handler = async (exchange, target) => {
  const query = exchange.info.url.searchParams;
  const format = formatFor(exchange, target.resource);
  const [range, options] = [selectedRange(target, query), listOptions(query)];
  const storage = await Storage.open(exchange, target.resource);
  return respondList(exchange, target.resource, storage.codec, await listRange(storage, range, options), format);
};

const create: Handler = async (exchange, target) => {
  const { resource } = target;
  const format = formatFor(exchange, resource);
  const options = writeOptions(exchange, "CreateOptions");
  const sent = await readObject(exchange, resource, options.fieldValidation);
  exchange.createdName = sent.metadata.name ?? "";
  const created = await createObject(exchange, target, sent, options);
  exchange.createdName = created.metadata.name ?? "";
  return respond(exchange, resource, created, 201, format);
};

const update: Handler = async (exchange, target) => {
  const { shape } = viewOf(target);
  const format = formatFor(exchange, shape);
  const options = writeOptions(exchange, "UpdateOptions");
  const sent = placed(await readObject(exchange, shape, options.fieldValidation), target);
  const proposal: Proposal = {
    propose: (live) => trackUpdate(live, sent, fieldWriter(exchange, target, shape, options.manager)),
    createsMissing: target.resource.createsOnUpdate,
    isReplacement: true,
  };
  const { object, isNew } = await updateObject(exchange, target, proposal, options);
  return respond(exchange, shape, object, isNew ? 201 : 200, format);
};

const patch: Handler = async (exchange, target) => {
  const { shape } = viewOf(target);
  const type = patchTypeOf(exchange, target);
  const format = formatFor(exchange, shape);
  const options = writeOptions(exchange, "PatchOptions", type === APPLY_PATCH);
  const proposal = await (type === APPLY_PATCH
    ? applyProposal(exchange, target, shape, options)
    : patchProposal(exchange, target, shape, type, options));
  const { object, isNew } = await updateObject(exchange, target, proposal, options);
  return respond(exchange, shape, object, isNew ? 201 : 200, format);
};

function warnOfPropagation(exchange: Exchange, { resource }: Target, options: DeleteOptions): void {
  const isUnsaid = options.propagationPolicy === undefined && options.orphanDependents === undefined;
  if (isUnsaid && resource.propagationWarning) exchange.warn(resource.propagationWarning);
}

const remove: Handler = async (exchange, target) => {
  const { resource, name } = target;
  const format = formatFor(exchange, resource);
  const options = await deleteOptions(exchange);
  warnOfPropagation(exchange, target, options);
  const { object, isRemoved } = await deleteObject(exchange, target, options);
  const code = !isRemoved && options.orphanDependents === false ? 202 : 200;
  if (!isRemoved || resource.returnsDeleted) return respond(exchange, resource, object, code, format);
  const details = { ...detailsOf(resource, name), uid: object.metadata.uid };
  return respondSuccess(exchange, { details });
};

/** The answer lists what was deleted, but only so much of it: an isolate cannot hold a large collection. */
const MAX_LISTED_DELETION_BYTES = 16 * 1024 * 1024;

const deletecollection: Handler = async (exchange, target) => {
  const query = exchange.info.url.searchParams;
  const format = formatFor(exchange, target.resource);
  const [range, request, options] = [selectedRange(target, query), listOptions(query), await deleteOptions(exchange)];
  warnOfPropagation(exchange, target, options);
  const storage = await Storage.open(exchange, target.resource);
  const listing = await listRange(storage, range, request);
  const deleted: (readonly Entry[])[] = [];
  let bytes = 0;
  for await (const entries of listing.batches()) {
    await deletePage(storage, entries, options);
    bytes += entries.reduce((sum, { body }) => sum + body.length, 0);
    if (bytes <= MAX_LISTED_DELETION_BYTES) deleted.push(entries);
    else exchange.warn("all matching objects were deleted, but there are too many to list them all");
  }
  return respondList(
    exchange,
    target.resource,
    storage.codec,
    { batches: () => deleted, metadata: listing.metadata },
    format,
  );
};

export const HANDLERS: Readonly<Record<Verb, Handler>> = {
  get,
  list,
  watch,
  create,
  update,
  patch,
  delete: remove,
  deletecollection,
};
