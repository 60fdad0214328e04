import type { ObjectMeta } from "../../../machinery/generated/meta.v1.ts";

/** What named the class before there was a field. It still wins over the field. */
export const CLASS_ANNOTATION = "volume.beta.kubernetes.io/storage-class";

/** The StorageClass of a volume or claim. Empty asks for none, and absent for the default. */
export function classNameOf(object: { metadata: ObjectMeta; spec: { storageClassName?: string } }): string | undefined {
  return object.metadata.annotations?.[CLASS_ANNOTATION] ?? object.spec.storageClassName;
}

export function* classAnnotationWarnings({ annotations }: ObjectMeta): Iterable<string> {
  if (annotations?.[CLASS_ANNOTATION] !== undefined)
    yield `metadata.annotations[${CLASS_ANNOTATION}]: deprecated since v1.8; use "storageClassName" attribute instead`;
}
