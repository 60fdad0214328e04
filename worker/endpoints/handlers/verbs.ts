// One handler for each verb on a stored resource. They adapt HTTP to the registry, and decide nothing themselves.

import type { DeleteOptions } from "../../../machinery/generated/meta.v1.ts";
import { trackUpdate } from "../../../machinery/ownership/index.ts";
import type { Verb } from "../../../machinery/resource.ts";
import { detailsOf, notFound } from "../../../machinery/status.ts";
import type { Entry } from "../../../machinery/store/rpc.ts";
import type { Catalog } from "../../contracts/catalog.ts";
import type { Registry } from "../../registry/index.ts";
import { placed, type Target } from "../../registry/target.ts";
import type { Proposal } from "../../registry/update.ts";
import { viewOf } from "../../registry/view.ts";
import { deletable } from "../../storage/codec.ts";
import { listRange, tooNew } from "../../storage/list.ts";
import { Storage } from "../../storage/storage.ts";
import type { ApiCall, Handler } from "../request/call.ts";
import { readObject } from "../request/decode.ts";
import { isSet } from "../request/info.ts";
import { listOptions, revisionParameter, selectedRange } from "../request/list-options.ts";
import { JSON_TYPE } from "../request/media.ts";
import { deleteOptions, writeOptions } from "../request/options.ts";
import { paced } from "../response/paced.ts";
import { answer, formatFor, isPretty, respond, respondSuccess } from "../response/respond.ts";
import { respondList } from "../response/respond-list.ts";
import { watch } from "../watch/endpoint.ts";
import { history } from "./history.ts";
import { list } from "./list.ts";
import { APPLY_PATCH, applyProposal, patchProposal, patchTypeOf } from "./patch.ts";

const get: Handler = async (call, target) => {
  const { resource, namespace, name } = target;
  const query = call.info.url.searchParams;
  if (isSet(query.get("history"))) return history(call, target);
  const view = viewOf(target);
  const format = formatFor(call, view.shape);
  const notOlderThan = revisionParameter(query) ?? 0;
  const storage = await Storage.open(call, resource);
  const { entry, head } = await storage.readEntry(namespace, name);
  if (head < notOlderThan) throw tooNew(notOlderThan, head, {});
  if (!entry) throw notFound(resource, name);
  const isAsStored = view.shape === resource && format.media === JSON_TYPE && !format.as && !isPretty(query);
  if (isAsStored) return answer(paced(call, `${await storage.codec.print([entry], true)}\n`), JSON_TYPE);
  const object = await storage.codec.decodeOne(entry);
  view.assertReadable?.(object);
  return respond(call, view.shape, view.show(object), 200, format);
};

const create =
  (registry: Registry): Handler =>
  async (call, target) => {
    const { resource } = target;
    const format = formatFor(call, resource);
    const options = writeOptions(call, "CreateOptions");
    const sent = await readObject(call, resource, options.fieldValidation);
    call.attempt.createdName = sent.metadata.name ?? "";
    const created = await registry.create(call, target, sent, options);
    call.attempt.createdName = created.metadata.name ?? "";
    return respond(call, resource, created, 201, format);
  };

const update =
  (registry: Registry): Handler =>
  async (call, target) => {
    const { shape } = viewOf(target);
    const format = formatFor(call, shape);
    const options = writeOptions(call, "UpdateOptions");
    const sent = placed(await readObject(call, shape, options.fieldValidation), target);
    const proposal: Proposal = {
      propose: (live) => trackUpdate(live, sent, registry.fieldWriter(call, target, shape, options.manager)),
      createsMissing: target.resource.createsOnUpdate,
      isReplacement: true,
    };
    const { object, isNew } = await registry.update(call, target, proposal, options);
    return respond(call, shape, object, isNew ? 201 : 200, format);
  };

const patch =
  (registry: Registry): Handler =>
  async (call, target) => {
    const { shape } = viewOf(target);
    const type = patchTypeOf(call, target);
    const format = formatFor(call, shape);
    const options = writeOptions(call, "PatchOptions", type === APPLY_PATCH);
    const proposal = await (type === APPLY_PATCH
      ? applyProposal(registry, call, target, shape, options)
      : patchProposal(registry, call, target, shape, type, options));
    const { object, isNew } = await registry.update(call, target, proposal, options);
    return respond(call, shape, object, isNew ? 201 : 200, format);
  };

function warnOfPropagation(call: ApiCall, { resource }: Target, options: DeleteOptions): void {
  const isUnsaid = options.propagationPolicy === undefined && options.orphanDependents === undefined;
  if (isUnsaid && resource.propagationWarning) call.warn(resource.propagationWarning);
}

const remove =
  (registry: Registry): Handler =>
  async (call, target) => {
    const { resource, name } = target;
    const format = formatFor(call, resource);
    const options = await deleteOptions(call);
    warnOfPropagation(call, target, options);
    const { object, isRemoved } = await registry.delete(call, target, options);
    const code = !isRemoved && options.orphanDependents === false ? 202 : 200;
    if (!isRemoved || resource.returnsDeleted) return respond(call, resource, object, code, format);
    const details = { ...detailsOf(resource, name), uid: object.metadata.uid };
    return respondSuccess(call, { details });
  };

/** The answer lists what was deleted, but only so much of it: an isolate cannot hold a large collection. */
const MAX_LISTED_DELETION_BYTES = 16 * 1024 * 1024;
const MICROSECONDS_PER_DELETION = 60;

const deletecollection =
  (registry: Registry): Handler =>
  async (call, target) => {
    const query = call.info.url.searchParams;
    const format = formatFor(call, target.resource);
    const [range, request, options] = [selectedRange(target, query), listOptions(query), await deleteOptions(call)];
    warnOfPropagation(call, target, options);
    const storage = await Storage.open(call, target.resource);
    const listing = await listRange(storage, range, { ...request, hasNoRoom: true });
    if (listing.needsRoom) await call.memory?.hold(call.cluster.share, MAX_LISTED_DELETION_BYTES);
    const deleted: (readonly Entry[])[] = [];
    let bytes = 0;
    for await (const stored of listing.batches()) {
      await call.cluster.share.turn();
      call.cluster.share.charge(stored.length * MICROSECONDS_PER_DELETION);
      const entries = await Promise.all(stored.map((entry) => deletable(call.cluster, entry)));
      await registry.deletePage(storage, entries, options);
      bytes += entries.reduce((sum, { body }) => sum + body.length, 0);
      if (bytes <= MAX_LISTED_DELETION_BYTES) deleted.push(entries);
      else call.warn("all matching objects were deleted, but there are too many to list them all");
    }
    return respondList(
      call,
      target.resource,
      storage.codec,
      { batches: () => deleted, metadata: listing.metadata },
      format,
    );
  };

export function createVerbs(registry: Registry, catalog: Catalog): Readonly<Record<Verb, Handler>> {
  return {
    get,
    list,
    watch: watch(catalog),
    create: create(registry),
    update: update(registry),
    patch: patch(registry),
    delete: remove(registry),
    deletecollection: deletecollection(registry),
  };
}
