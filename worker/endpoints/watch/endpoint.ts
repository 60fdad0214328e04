import { hasReason, notAcceptable } from "../../../machinery/status.ts";
import type { Catalog } from "../../contracts/catalog.ts";
import { listRange } from "../../storage/list.ts";
import { Selection } from "../../storage/selection.ts";
import { Storage } from "../../storage/storage.ts";
import type { Handler } from "../request/call.ts";
import { selectedRange, watchOptions } from "../request/list-options.ts";
import { JSON_TYPE, PROTOBUF_TYPE, YAML_TYPE } from "../request/media.ts";
import { formatFor, wrongTransform } from "../response/respond.ts";
import { httpSink } from "./http-sink.ts";
import { EventPrinter } from "./printer.ts";
import { handshakeRefusal, isUpgrade, socketSink } from "./socket-sink.ts";
import { WatchStream } from "./stream.ts";

export const watch =
  (catalog: Catalog): Handler =>
  async (call, target) => {
    const { request } = call;
    const query = call.info.url.searchParams;
    const format = formatFor(call, target.resource);
    if (format.as === "PartialObjectMetadataList") throw wrongTransform(format.as, false);
    if (format.media === YAML_TYPE) throw notAcceptable([JSON_TYPE, PROTOBUF_TYPE]);
    const [range, options] = [selectedRange(target, query), watchOptions(query)];
    const refusal = isUpgrade(request) ? handshakeRefusal(request) : undefined;
    if (refusal) return refusal;

    const storage = await Storage.open(call, target.resource);
    const printer = new EventPrinter(storage, format, call);
    // The store is reached before the answer begins, so that stale configuration or a refusal is still an HTTP matter.
    const initial = options.sendsInitialEvents
      ? await listRange(storage, range, { notOlderThan: options.revision })
      : undefined;
    const selection = new Selection(storage, range);
    const source = storage.store.watch(selection.range, initial?.revision ?? options.revision);
    const failure = await source.connect().then(
      () => undefined,
      (error) => {
        if (hasReason(error, "Expired")) return error;
        throw error;
      },
    );

    const sink = isUpgrade(request) ? socketSink(request) : httpSink(request, format.media);
    void new WatchStream({ call, catalog, storage, options, initial, source, selection, printer, sink }).run(failure);
    return sink.response;
  };
