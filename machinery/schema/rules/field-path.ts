import { own } from "../../json.ts";
import type { Schema } from "../schema.ts";
import { valuesSchema } from "../walk.ts";

const STEP = /\.([^.[\]]+)|\['((?:[^'\\]|\\['\\abfnrtv])*)'\]/gy;
const CONTROLS: Readonly<Record<string, string>> = { a: "\x07", b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v" };

/** A rule's `fieldPath` as it goes after the rule's own field, if it leads to something in the schema. */
export function resolveFieldPath(start: Schema, fieldPath: string): string | undefined {
  let schema: Schema | undefined = start;
  let read = 0;
  let resolved = "";
  for (const [step, plain, quoted = ""] of fieldPath.matchAll(STEP)) {
    const key = plain ?? quoted.replace(/\\(.)/g, (_, sign: string) => CONTROLS[sign] ?? sign);
    resolved += schema.properties ? `.${key}` : `[${key}]`;
    schema = schema.properties ? own(schema.properties, key) : valuesSchema(schema);
    if (!schema) return undefined;
    read += step.length;
  }
  return read === fieldPath.length ? resolved : undefined;
}
