// Objects, as the server reads them for its own use.

import type { KubeObject } from "../../machinery/object.ts";
import type { Resource } from "../../machinery/resource.ts";
import { forbidden, notFound } from "../../machinery/status.ts";
import type { Range, Revision } from "../../machinery/store/rpc.ts";
import { footprintOf, passOver, type Size, sizeOf } from "../../machinery/work.ts";
import type { Call } from "../contracts/call.ts";
import { listRange, PAGE_ROOM } from "./list.ts";
import { rangeOf, type Selectors } from "./range.ts";
import { Storage } from "./storage.ts";

/** More than this is not read at once, as text. */
const MAX_LISTED_BYTES = 8 * 1024 * 1024;
const BYTES_PER_VALUE = 4;
/** Decoded, a page takes more than it does as text. */
const DECODED_PAGE_ROOM = 2 * PAGE_ROOM;

/** Hands the objects over a page at a time, in the tenant's turn and its share of memory. Returns their revision. */
export async function visitObjects<T extends KubeObject>(
  storage: Storage<T>,
  range: Range,
  visit: (objects: T[], size: Size) => void | Promise<void>,
): Promise<Revision> {
  const { share } = storage.call.cluster;
  const listing = await listRange(storage, range, { hasNoRoom: true });
  // A function of its own, or the last page would be kept during the wait for the next.
  const visitPage = async (): Promise<void> => {
    using _room = listing.needsRoom ? await share.pages.hold(DECODED_PAGE_ROOM) : undefined;
    const entries = await listing.next();
    await share.turn();
    const objects = await storage.codec.decode(entries);
    const size = sizeOf(objects);
    share.charge(2 * passOver(size));
    await visit(objects as T[], size);
  };
  while (!listing.isDone) await visitPage();
  return listing.revision;
}

/** All at once, so only for where a namespace has few. */
export async function listObjects<T extends KubeObject>(
  call: Call,
  resource: Resource<T>,
  namespace = "",
  selectors: Selectors = {},
): Promise<T[]> {
  const { cluster, memory } = call;
  const [storage, range] = [await Storage.open(call, resource), rangeOf(resource, namespace, selectors)];
  for (;;) {
    const objects: T[] = [];
    const total: Size = { values: 0, characters: 0 };
    let hasRoom = true;
    await visitObjects(storage, range, (page, { values, characters }) => {
      total.values += values;
      total.characters += characters;
      if (total.characters + BYTES_PER_VALUE * total.values > MAX_LISTED_BYTES)
        throw forbidden(
          resource,
          "",
          `they have more than the ${MAX_LISTED_BYTES} bytes that the server reads at once`,
        );
      hasRoom &&= memory?.tryHold(cluster.share, footprintOf(total)) ?? true;
      if (hasRoom) objects.push(...page);
      else objects.length = 0;
    });
    if (hasRoom) return objects;
    await memory?.hold(cluster.share, footprintOf(total));
  }
}

export async function getObject<T extends KubeObject>(
  call: Call,
  resource: Resource<T>,
  namespace: string,
  name: string,
): Promise<T | undefined> {
  return (await (await Storage.open(call, resource)).read(namespace, name))?.object;
}

export async function getExisting<T extends KubeObject>(
  call: Call,
  resource: Resource<T>,
  namespace: string,
  name: string,
): Promise<T> {
  const object = await getObject(call, resource, namespace, name);
  if (!object) throw notFound(resource, name);
  return object;
}
