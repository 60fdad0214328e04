import { type FieldErrors, invalid, required, tooLong } from "../../machinery/field-errors.ts";
import { isObject, type Json, printJson } from "../../machinery/json.ts";
import { dnsLabel, dnsSubdomain, patternRule } from "../../machinery/names.ts";
import { byteLength } from "../../machinery/text.ts";
import { csiDriverName } from "../core/pod/disk-volumes.ts";
import type { DeviceConfiguration } from "../generated/resource.v1.ts";
import { all, atMost, atMostBytes, each, filled, needs, type Rule, shape, text } from "../shared/combinators.ts";

const MAX_DATA_LENGTH = 10 * 1024;
const MAX_POOL_NAME_LENGTH = 253;
const MAX_IDENTIFIER_LENGTH = 32;
/** Of requests, selectors, constraints, configurations and results alike. */
export const MAX_ENTRIES = 32;

export const label: Rule<string> = text(dnsLabel);

export function listOf<T>(most: number, item: Rule<T>, ...whole: Rule<readonly T[]>[]): Rule<readonly T[]> {
  return all(atMost(most), each(item), ...whole);
}

export const poolName: Rule<string> = filled(
  all(
    atMostBytes(MAX_POOL_NAME_LENGTH),
    text((name) => name.split("/").flatMap(dnsSubdomain)),
  ),
);

const cIdentifier = patternRule(
  "[A-Za-z_][A-Za-z0-9_]*",
  Infinity,
  "a valid C identifier must start with alphabetic character or '_', followed by a string of alphanumeric characters or '_'",
  ["my_name", "MY_NAME", "MyName"],
);

const identifier = filled(all(atMostBytes(MAX_IDENTIFIER_LENGTH), text(cIdentifier)));

/** The name of an attribute or a capacity: an identifier, perhaps after a driver's domain. */
export function* validateAttributeName(name: string, field: string): FieldErrors {
  if (!name) return yield required(field, "name required");
  const [first = "", second, extra] = name.split("/", 3);
  if (extra !== undefined) return;
  if (second !== undefined) yield* filled(csiDriverName)(first, field);
  yield* identifier(second ?? first, field);
}

/** What a driver keeps for itself. */
export function* validateData(data: Json, field: string): FieldErrors {
  if (byteLength(printJson(data)) > MAX_DATA_LENGTH) yield tooLong(field, MAX_DATA_LENGTH);
  else if (!isObject(data)) yield invalid(field, "<value omitted>", "parameters must be a valid JSON object");
}

export const configuration: Rule<DeviceConfiguration> = shape(
  {
    opaque: shape({ driver: csiDriverName, parameters: validateData }, ({ parameters }, field) =>
      parameters == null ? [required(`${field}.parameters`)] : [],
    ),
  },
  needs("opaque"),
);
