import { type KubeObject, StatusError } from "../../client/index.ts";
import { decodeYaml } from "../../machinery/codecs/yaml.ts";
import { isObject, valueAt } from "../../machinery/json.ts";

/** One document of an editor's text. `text` is as many lines down as it is there, so that its lines count the same. */
export type Document = { readonly text: string };

export function documentsOf(text: string): Document[] {
  let linesBefore = 0;
  return text.split(/^(?=---(?:\s|$))/m).flatMap((part) => {
    const placed = "\n".repeat(linesBefore) + part;
    linesBefore += part.split("\n").length - 1;
    return /^ *[^\s#]/m.test(part.replace(/^---/, "")) ? [{ text: placed }] : [];
  });
}

/** The object in one document. Refuses what would send an edit to another object, or lose part of the text. */
export function readObject(text: string, base: KubeObject | undefined): KubeObject {
  const causes: { field: string; message: string }[] = [];
  const object = decodeYaml(text, (field) => causes.push({ field, message: "duplicate field" }));
  if (!isObject(object) || !isObject(object.metadata))
    throw new Error("Each document must be an object, with metadata.");
  if (documentsOf(text).length > 1) throw new Error("An edit is of one object. Use Create for a file with several.");
  for (const field of base ? ["apiVersion", "kind", "metadata.name", "metadata.namespace"] : []) {
    const value = valueAt(base, field.split("."));
    if (value && valueAt(object, field.split(".")) !== value) causes.push({ field, message: `must be "${value}"` });
  }
  if (causes.length) throw new StatusError(422, "Invalid", "the text is not valid", { causes });
  return object as KubeObject;
}
