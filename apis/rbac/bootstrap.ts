import { type KubeObject, withMetadata } from "../../machinery/object.ts";

/** Default roles or bindings from their generated text, with the marks that all of them have. */
export function defaultsFrom<T extends KubeObject>(text: string): () => T[] {
  return () =>
    (JSON.parse(text) as T[]).map((object) =>
      withMetadata(object, {
        labels: { ...object.metadata.labels, "kubernetes.io/bootstrapping": "rbac-defaults" },
        annotations: { "rbac.authorization.kubernetes.io/autoupdate": "true" },
      }),
    );
}
