import type { Preconditions } from "../machinery/generated/meta.v1.ts";
import type { Json } from "../machinery/json.ts";
import type { RequestOptions } from "./transport.ts";

export type GetOptions = { subresource?: string; resourceVersion?: string; signal?: AbortSignal };

export type WriteOptions = {
  subresource?: string;
  dryRun?: boolean;
  fieldManager?: string;
  fieldValidation?: "Ignore" | "Warn" | "Strict";
  signal?: AbortSignal;
};

export type ApplyOptions = WriteOptions & { force?: boolean };

export type DeleteOptions = {
  preconditions?: Preconditions;
  propagationPolicy?: "Background" | "Foreground" | "Orphan";
  gracePeriodSeconds?: number;
  dryRun?: boolean;
  signal?: AbortSignal;
};

export type JsonPatchOperation =
  | { op: "add" | "replace" | "test"; path: string; value: Json }
  | { op: "remove"; path: string }
  | { op: "move" | "copy"; path: string; from: string };

export function deleting(options: DeleteOptions): RequestOptions {
  const { preconditions, propagationPolicy, gracePeriodSeconds, signal } = options;
  const body = { preconditions, propagationPolicy, gracePeriodSeconds, dryRun: options.dryRun ? ["All"] : undefined };
  return { method: "DELETE", body: { apiVersion: "v1", kind: "DeleteOptions", ...body }, signal };
}
