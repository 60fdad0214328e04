import type { KubeObject } from "../object.ts";
import type { Schema } from "../schema/schema.ts";

/** An object as one version of its kind shows it. */
export type View = { object: KubeObject; schema: Schema };

/** Who writes, when, and through which endpoint. */
export interface Writer {
  manager: string;
  apiVersion: string;
  subresource?: string;
  time: string;
  schema: Schema;
  /** Paths that this endpoint never owns, such as `[["status"]]`. */
  resetFields: readonly (readonly string[])[];
  /** The kind's empty object in canonical form, whose fields nobody owns. */
  empty(): KubeObject;
  /** Converts from the object's own `apiVersion`, for entries of other versions. `undefined` if the version is gone. */
  inVersion?(object: KubeObject, apiVersion: string): Promise<View | undefined>;
}

export async function viewIn(apiVersion: string, object: KubeObject, writer: Writer): Promise<View | undefined> {
  if (apiVersion === writer.apiVersion) return { object, schema: writer.schema };
  return writer.inVersion?.({ ...object, apiVersion: writer.apiVersion }, apiVersion);
}
