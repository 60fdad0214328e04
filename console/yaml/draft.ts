import { type KubeObject, type ResourceRef, StatusError } from "../../client/index.ts";
import { decodeYaml } from "../../machinery/codecs/yaml.ts";
import { isObject, valueAt } from "../../machinery/json.ts";

/** The object in an editor's text. Refuses what would send the write to another object, or lose part of the text. */
export function readDraft(text: string, { apiVersion, kind }: ResourceRef, base: KubeObject | undefined): KubeObject {
  const causes: { field: string; message: string }[] = [];
  const draft = decodeYaml(text, (field) => causes.push({ field, message: "duplicate field" }));
  if (!isObject(draft) || !isObject(draft.metadata)) throw new Error("The text must be one object, with metadata.");
  if (text.split(/^---(?=\s|$)/m).filter((part) => /^ *[^\s#]/m.test(part)).length > 1)
    throw new Error("The text must be one object, not several documents.");

  const fixed = {
    apiVersion,
    kind,
    "metadata.name": base?.metadata.name,
    "metadata.namespace": base?.metadata.namespace,
  };
  for (const [field, value] of Object.entries(fixed)) {
    if (value && valueAt(draft, field.split(".")) !== value) causes.push({ field, message: `must be "${value}"` });
  }
  if (causes.length) throw new StatusError(422, "Invalid", "the text is not valid", { causes });
  return draft as KubeObject;
}
