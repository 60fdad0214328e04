// A snapshot is lines of JSON: a header, one line for each object, and a trailer. See docs/snapshots.md.
import * as v from "valibot";

export const FORMAT = "edgeplane-snapshot";
/** Every release reads all versions up to its own. */
export const FORMAT_VERSION = 1;

/** The largest object, with room for what surrounds it. */
export const MAX_LINE_BYTES = 2 * 1024 * 1024;
/** Bounds the CPU time and the subrequests of one request of a restore. */
export const MAX_BATCH_OBJECTS = 500;

const MAX_NAMES = 1000;
const name = v.pipe(v.string(), v.maxLength(512));
const RevisionSchema = v.pipe(v.number(), v.safeInteger(), v.minValue(0));

export const HeaderSchema = v.object({
  format: v.literal(FORMAT),
  version: v.literal(FORMAT_VERSION),
  tenant: name,
  createdAt: name,
  /** The moment that the snapshot shows of each store. */
  revisions: v.pipe(v.array(v.object({ store: name, revision: RevisionSchema })), v.maxLength(MAX_NAMES)),
  /** As `group/plural`: the resources whose built-in objects are in the snapshot. The others get theirs at first use. */
  seeded: v.pipe(v.array(name), v.maxLength(MAX_NAMES)),
});
export type Header = v.InferOutput<typeof HeaderSchema>;

export const ItemSchema = v.object({ apiVersion: name, resource: name, object: v.unknown() });
export type Item = v.InferOutput<typeof ItemSchema>;

/** `sha256` covers every byte before the trailer. */
export type Trailer = { readonly objects: number; readonly sha256: string };

/** `body` is JSON already. */
export function printItem(apiVersion: string, resource: string, body: string): string {
  return `{"apiVersion":${JSON.stringify(apiVersion)},"resource":${JSON.stringify(resource)},"object":${body}}\n`;
}
