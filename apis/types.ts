import type { KubeObject } from "../machinery/object.ts";
import type { ObjectType } from "../machinery/schema/object-type.ts";

/** The type of a kind that Kubernetes defines. It is linked at first use, so calling this at start-up costs nothing. */
export declare function builtinType<T = KubeObject>(apiVersion: string, kind: string): ObjectType<T>;
