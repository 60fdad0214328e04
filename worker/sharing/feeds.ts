// What a consumer's stores copy to one export, and how each object is made into a copy.

import { apiBindings } from "../../apis/kcp/bindings.ts";
import type { BoundExportSpec } from "../../apis/kcp/bound.ts";
import { grantFor, isWatchable } from "../../apis/kcp/grants.ts";
import { parseJson } from "../../machinery/json.ts";
import type { KubeObject } from "../../machinery/object.ts";
import type { Resource } from "../../machinery/resource.ts";
import type { GroupResource } from "../../machinery/status.ts";
import { COPIED_FIELDS, type Copy, copiesOf, copyKey } from "../../machinery/store/copies.ts";
import { type Key, keyOf, resourcePrefix, splitKey } from "../../machinery/store/keys.ts";
import type { Range, Stored } from "../../machinery/store/rpc.ts";
import type { Cluster } from "../contracts/cluster.ts";
import { decrypted, encrypted, printBody } from "../storage/codec.ts";
import { copyEncoding, withTenantName } from "../storage/export-codecs.ts";
import { unlessUnreadable } from "../storage/unreadable.ts";
import { nameOf } from "./parts.ts";

/** The objects of one resource that the provider may see. */
export type Feed = {
  readonly copies: GroupResource;
  /** That of this consumer's copies. */
  readonly prefix: string;
  readonly store: string;
  readonly range: Range;
  /** When it changes, the copies are compared with their originals afresh. */
  readonly signature: string;
  readonly builtin: Resource | undefined;
};

export function feedsOf(consumer: Cluster, bound: BoundExportSpec, builtins: readonly Resource[]): Feed[] {
  const candidates: GroupResource[] = [
    apiBindings,
    ...bound.resources.map(({ outline }) => ({ group: outline.group, plural: outline.requested.plural })),
    ...bound.claims.map(({ group, resource }) => ({ group, plural: resource })),
  ];
  return candidates.flatMap((resource) => {
    const grant = grantFor(consumer.configuration, bound, resource);
    if (!grant || !isWatchable(grant.verbs)) return [];
    const builtin = builtins.find(({ group, plural }) => group === resource.group && plural === resource.plural);
    const home = builtin?.conversion?.home ?? resource;
    const range = { prefix: grant.name ? keyOf(home, "", grant.name) : resourcePrefix(home), labels: grant.selector };
    const copies = copiesOf(bound.export, resource);
    const store = consumer.storeOf(home).name;
    const signature = JSON.stringify([
      consumer.address.id,
      store,
      resource.group,
      grant.name,
      resource.plural,
      grant.selector,
    ]);
    return { copies, prefix: keyOf(copies, nameOf(consumer), ""), store, range, signature, builtin };
  });
}

export function keyOfCopy({ copies }: Feed, consumer: Cluster, original: Key): Key {
  const { namespace, name } = splitKey(original);
  return copyKey(copies, nameOf(consumer), namespace, name);
}

/** An original that cannot be read has no copy, or it would hold up all that follow it. */
export async function copyOf(
  feed: Feed,
  { consumer, provider }: { consumer: Cluster; provider: Cluster },
  original: Key,
  stored: Stored | undefined,
): Promise<Copy> {
  const key = keyOfCopy(feed, consumer, original);
  const plain = stored && (await decrypted(consumer, stored).catch(unlessUnreadable));
  if (!plain) return { key };
  const object = withTenantName(parseJson<KubeObject>(plain.body), nameOf(consumer));
  const { uid, labels, name = "", namespace = "" } = object.metadata;
  const readers = Object.entries((feed.builtin?.storedAs ?? feed.builtin)?.fields ?? {});
  const fields = Object.fromEntries([
    ...readers.map(([path, read]) => [path, read(object)]),
    [COPIED_FIELDS["metadata.name"], name],
    [COPIED_FIELDS["metadata.namespace"], namespace],
  ]);
  const text = { form: copyEncoding(plain.form, plain.revision), body: printBody(object) };
  const { form, body } = feed.builtin?.isEncrypted ? await encrypted(provider, text) : text;
  const identity = `${uid} ${plain.revision}`;
  return { key, value: { form, body, bytes: text.body.length, attributes: { labels, fields }, identity } };
}
