import { hasReason, notAcceptable } from "../../../machinery/status.ts";
import type { Catalog } from "../../contracts/catalog.ts";
import { SharedValues } from "../../platform/shares/shared-values.ts";
import { listRange } from "../../storage/list.ts";
import { Selection } from "../../storage/selection.ts";
import { Storage } from "../../storage/storage.ts";
import type { Handler } from "../request/call.ts";
import { selectedRange, watchOptions } from "../request/list-options.ts";
import { JSON_TYPE, PROTOBUF_TYPE, YAML_TYPE } from "../request/media.ts";
import { lengthOf, Outflow, type Packet } from "../response/outflow.ts";
import { formatFor, wrongTransform } from "../response/respond.ts";
import { httpSink } from "./http-sink.ts";
import { EventPrinter } from "./printer.ts";
import { EventSender } from "./sender.ts";
import { handshakeRefusal, isUpgrade, socketSink } from "./socket-sink.ts";
import { WatchStream } from "./stream.ts";

const SHARED_PACKET_BYTES = 6 * 1024 * 1024;

export function watch(catalog: Catalog): Handler {
  const packets = new SharedValues<Packet>(SHARED_PACKET_BYTES, lengthOf);
  return async (call, target) => {
    const { request } = call;
    const { share, address } = call.cluster;
    const query = call.info.url.searchParams;
    const format = formatFor(call, target.resource);
    if (format.as === "PartialObjectMetadataList") throw wrongTransform(format.as, false);
    if (format.media === YAML_TYPE) throw notAcceptable([JSON_TYPE, PROTOBUF_TYPE]);
    const [range, options] = [selectedRange(target, query), watchOptions(query)];
    const refusal = isUpgrade(request) ? handshakeRefusal(request) : undefined;
    if (refusal) return refusal;

    share.admitWatch();
    const storage = await Storage.open(call, target.resource);
    const printer = new EventPrinter(storage, format, call);
    // The store is reached before the answer begins, so that stale configuration or a refusal is still an HTTP matter.
    const initial = options.sendsInitialEvents
      ? await listRange(storage, range, { notOlderThan: options.revision, hasNoRoom: true })
      : undefined;
    const selection = new Selection(storage, range);
    const source = storage.store.watch(selection.range, initial?.revision ?? options.revision, true);
    const failure = await source.connect().then(
      () => undefined,
      (error) => {
        if (hasReason(error, "Expired")) return error;
        throw error;
      },
    );

    const sink = isUpgrade(request) ? socketSink(request) : httpSink(request, format.media);
    const stream = share.openStream("watch");
    source.chargeTo(stream);
    const outflow = new Outflow(share, stream, sink);
    // The whole path, since an export's URL shows the same objects in another way.
    const { pathname: path } = call.info.url;
    const { name } = storage.store;
    const audience = JSON.stringify([address.id, name, path, range, format, sink.kind, target.resource.schemaVersion]);
    const sender = new EventSender({ share, source, selection, printer, sink, outflow, packets, audience });
    const parts = { call, catalog, storage, options, initial, source, sender, stream, outflow, sink };
    // A client that hangs up would otherwise end the request with its memory still held.
    call.waitUntil(new WatchStream(parts).run(failure));
    return sink.response;
  };
}
