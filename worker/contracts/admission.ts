import type { JsonObject } from "../../machinery/json.ts";
import type { KubeObject } from "../../machinery/object.ts";
import type { Resource } from "../../machinery/resource.ts";
import type { Shape } from "../../machinery/shape.ts";
import type { Staged } from "../storage/storage.ts";
import type { Call } from "./call.ts";

export interface AdmissionRequest {
  readonly call: Call;
  readonly operation: "CREATE" | "UPDATE" | "DELETE" | "CONNECT";
  readonly resource: Resource;
  readonly subresource: string;
  /** The kind of `object` and `previous`; for `scale`, that is Scale. */
  readonly shape: Shape;
  readonly namespace: string;
  /** Empty while a create with `generateName` is being mutated. */
  readonly name: string;
  readonly object: KubeObject | undefined;
  readonly previous: KubeObject | undefined;
  /** The request's CreateOptions, UpdateOptions or DeleteOptions. */
  readonly options: JsonObject;
  readonly isDryRun: boolean;
  /** Writes to the same store that commit with this one. If one of them conflicts, validation runs again. */
  readonly alongside: Staged[];
}

/** A plugin refuses by throwing a `StatusError`. Either method may run more than once for one request. */
export interface AdmissionPlugin {
  readonly name: string;
  /** Returns the changed object, or nothing to leave it as it is. */
  mutate?(request: AdmissionRequest): KubeObject | undefined | Promise<KubeObject | undefined>;
  validate?(request: AdmissionRequest): void | Promise<void>;
}
