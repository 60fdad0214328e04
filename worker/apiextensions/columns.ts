import type { CustomResourceColumnDefinition } from "../../apis/generated/apiextensions.v1.ts";
import { printDouble } from "../../machinery/cel/library/conversions.ts";
import { withGoEscapes } from "../../machinery/codecs/json.ts";
import { canonicalTime } from "../../machinery/codecs/time.ts";
import { type Column, column, since } from "../../machinery/columns.ts";
import { type Json, printJson } from "../../machinery/json.ts";
import { compileJsonPath } from "../../machinery/jsonpath.ts";
import { hasReason } from "../../machinery/status.ts";

const AGE: CustomResourceColumnDefinition = { name: "Age", type: "date", jsonPath: ".metadata.creationTimestamp" };

function textOf(value: Json): string {
  if (value === null) return "<no value>";
  if (typeof value === "object") return withGoEscapes(printJson(value));
  const isDouble = typeof value === "number" && !(Number.isInteger(value) && Math.abs(value) < 2 ** 63);
  return isDouble ? printDouble(value) : String(value);
}

function ageOf(text: string, now: number): string {
  const time = text === "" || text === "null" ? null : canonicalTime(text, false);
  return time === undefined ? "<invalid>" : since(time, now);
}

/** A value that does not fit its column's type shows as an empty cell. */
function cellOf(type: string, value: Json, now: number): Json {
  const isNumber = typeof value === "number" || typeof value === "bigint";
  switch (type) {
    case "string":
      return textOf(value);
    case "integer":
      return typeof value === "number" ? Math.trunc(value) : isNumber ? value : null;
    case "number":
      return isNumber ? value : null;
    case "boolean":
      return typeof value === "boolean" ? value : null;
    default:
      return typeof value === "string" ? ageOf(value, now) : null;
  }
}

function columnOf({
  name,
  type,
  format = "",
  description,
  priority = 0,
  jsonPath,
}: CustomResourceColumnDefinition): Column {
  const find = compileJsonPath(jsonPath);
  description ??= `Custom resource definition column (in JSONPath format): ${jsonPath}`;
  return column(
    name,
    (object, now) => {
      const [value] = find(object);
      return value === undefined ? null : cellOf(type, value, now);
    },
    { type, format, description, priority },
  );
}

/** A CRD may hold a path that does not parse. As in Kubernetes, the table ends before that column. */
export function printerColumns(definitions: readonly CustomResourceColumnDefinition[] = [AGE]): Column[] {
  const columns: Column[] = [];
  try {
    for (const definition of definitions) columns.push(columnOf(definition));
  } catch (error) {
    if (!hasReason(error, "BadRequest")) throw error;
  }
  return columns;
}
