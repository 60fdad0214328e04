import type { Change } from "../../machinery/controller.ts";
import type { JsonObject } from "../../machinery/json.ts";
import type { KubeObject } from "../../machinery/object.ts";
import type { Resource } from "../../machinery/resource.ts";
import type { Shape } from "../../machinery/shape.ts";
import type { Write } from "../../machinery/store/rpc.ts";
import type { Call } from "./call.ts";
import type { Catalog } from "./catalog.ts";

/** A write that is ready to commit. */
export type Staged = { readonly write: Write; readonly change: Change };

export interface AdmissionAttributes {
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
}

export interface AdmissionRequest extends AdmissionAttributes {
  readonly catalog: Catalog;
  /** The tenant whose webhooks, policies and parameters judge the request, if it is a provider. */
  readonly rulesOf?: Call;
}

/** A plugin refuses by throwing a `StatusError`. Either method may run more than once for one request. */
export interface AdmissionPlugin {
  readonly name: string;
  /** Returns the changed object, or nothing to leave it as it is. */
  mutate?(request: AdmissionRequest): KubeObject | undefined | Promise<KubeObject | undefined>;
  validate?(request: AdmissionRequest): void | Promise<void>;
}

/** The three phases through which the registry takes every write. */
export interface Admission {
  mutate(attributes: AdmissionAttributes): Promise<KubeObject | undefined>;
  validate(attributes: AdmissionAttributes): Promise<void>;
  /** Returns writes, such as a quota's, that commit with this one. If one conflicts, only this phase runs again. */
  reserve(attributes: AdmissionAttributes): Promise<Staged[]>;
}
