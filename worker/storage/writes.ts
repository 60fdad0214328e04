// Turns a change to an object into what a store takes: its body, its index entries and its configuration view.

import { printJson } from "../../machinery/json.ts";
import type { KubeObject } from "../../machinery/object.ts";
import type { Resource } from "../../machinery/resource.ts";
import type { GroupResource } from "../../machinery/status.ts";
import { tooLarge } from "../../machinery/status.ts";
import { keyOf, ownerEntry, uniqueEntry } from "../../machinery/store/keys.ts";
import type { Attributes, Entry, Write } from "../../machinery/store/rpc.ts";
import { byteLength } from "../../machinery/text.ts";
import { isOpen } from "../config/namespaces.ts";
import type { Staged } from "../contracts/admission.ts";
import type { Call } from "../contracts/call.ts";
import type { Codec, Encoded } from "./codec.ts";

const MAX_OBJECT_BYTES = 1.5 * 1024 * 1024;
/** Cloudflare's limit of 2 MB a row, less the other columns. */
const MAX_ROW_BYTES = 1_990_000;

/** An object as it was read, with what a conditional write needs. */
export type Current<T extends KubeObject = KubeObject> = { readonly entry: Entry; readonly object: T };

export type WriteTarget = {
  readonly call: Call;
  readonly resource: Resource;
  readonly home: GroupResource;
  readonly codec: Codec;
};

function difference(entries: readonly string[], others: readonly string[]): string[] | undefined {
  const known = new Set(others);
  const rest = [...new Set(entries)].filter((entry) => !known.has(entry));
  return rest.length ? rest : undefined;
}

function indexEntriesOf({ resource, home }: WriteTarget, object?: KubeObject): { unique: string[]; all: string[] } {
  const unique = (object && resource.allocation?.claims(object).map((value) => uniqueEntry(home, value))) ?? [];
  return { unique, all: [...unique, ...(object?.metadata.ownerReferences ?? []).map(({ uid }) => ownerEntry(uid))] };
}

/** The selectable fields of a schema that can change are read from the body instead. */
function attributesOf({ fields, schemaVersion }: Resource, stored: KubeObject): Attributes {
  const readers = fields && !schemaVersion ? Object.entries(fields) : undefined;
  return {
    labels: stored.metadata.labels,
    fields: readers && Object.fromEntries(readers.map(([path, read]) => [path, read(stored)])),
  };
}

async function storedValueOf(codec: Codec, encoded: Encoded): Promise<Write["value"]> {
  const bytes = byteLength(encoded.body);
  if (bytes > MAX_OBJECT_BYTES) throw tooLarge(`the object has ${bytes} bytes, and the limit is ${MAX_OBJECT_BYTES}`);
  const { form, body } = await codec.encrypt(encoded);
  const attributes = attributesOf(codec.stored, encoded.object);
  // Labels are part of the body, so only a large body can be near the limit.
  if (bytes > MAX_ROW_BYTES / 3 && byteLength(body + JSON.stringify(attributes)) > MAX_ROW_BYTES)
    throw tooLarge(`the object as stored, with the index of its labels, has more than ${MAX_ROW_BYTES} bytes`);
  const { uid, deletionTimestamp } = encoded.object.metadata;
  return { form, body, bytes, attributes, identity: deletionTimestamp ? undefined : uid };
}

function configurationChange(resource: Resource, previous?: KubeObject, next?: KubeObject): Write["configures"] {
  if (!resource.configurationView) return undefined;
  const [view, earlier] = [next, previous].map((object) => object && printJson(resource.configurationView?.(object)));
  return view === earlier ? undefined : { digest: view, revokes: previous !== undefined };
}

export async function stageWrite(
  target: WriteTarget,
  current: Current | undefined,
  next: KubeObject | undefined,
  encoded?: Encoded,
): Promise<Staged> {
  const { call, resource, home, codec } = target;
  const previous = current?.object;
  const { namespace = "", name = "" } = (next ?? previous)?.metadata ?? {};
  const [wanted, held] = [indexEntriesOf(target, next), indexEntriesOf(target, previous)];
  const write: Write = {
    key: keyOf(home, namespace, name),
    expected: current?.entry.revision ?? 0,
    value: next && (await storedValueOf(codec, encoded ?? (await codec.encode(next)))),
    configures: configurationChange(resource, previous, next),
    addsTerms: difference(wanted.all, held.all),
    claims: difference(wanted.unique, held.unique),
    dropsTerms: difference(held.all, wanted.all),
  };
  const { configuration } = call.cluster;
  const isInTerminatingNamespace = !next && namespace !== "" && !isOpen(configuration, namespace);
  return { write, change: { resource, previous, next, isInTerminatingNamespace, configuration, now: call.now() } };
}
