import { listRange, PAGE_ROOM } from "../../storage/list.ts";
import { Storage } from "../../storage/storage.ts";
import type { Handler } from "../request/call.ts";
import { listOptions, selectedRange } from "../request/list-options.ts";
import { PROTOBUF_TYPE } from "../request/media.ts";
import { formatFor } from "../response/respond.ts";
import { PROTOBUF_ROOM, respondList } from "../response/respond-list.ts";

/** A list reads its first page at once if there is room to spare. If not, a short one is still answered at once. */
export const list: Handler = async (call, target) => {
  const query = call.info.url.searchParams;
  const { share } = call.cluster;
  const format = formatFor(call, target.resource);
  const [range, options] = [selectedRange(target, query), listOptions(query)];
  const storage = await Storage.open(call, target.resource);
  const isWhole = format.media === PROTOBUF_TYPE && !format.alternative;
  using spare = isWhole ? undefined : share.pages.tryHold(PAGE_ROOM);
  const listing = await listRange(storage, range, { ...options, hasNoRoom: !spare });
  if (listing.needsRoom && isWhole) await call.memory?.hold(share, PROTOBUF_ROOM);
  using _awaited = listing.needsRoom && !spare && !isWhole ? await share.pages.hold(PAGE_ROOM) : undefined;
  return await respondList(call, target.resource, storage.codec, listing, format);
};
