import type { TextRule } from "../../field-errors.ts";
import { own } from "../../json.ts";
import { asPrefix, dns1035Label, dnsLabel, dnsSubdomain, labelValue, qualifiedName } from "../../names.ts";
import { stringFormat } from "../../schema/formats.ts";
import { func, method, type Overload, scan } from "../overloads.ts";
import { listOf, optionalOf, STRING } from "../types.ts";
import { defineKind, OPTIONAL } from "../values.ts";

const FORMAT = defineKind<TextRule>("kubernetes.NamedFormat");

function schemaFormat(name: string, complaint: string): TextRule {
  return (text) => (stringFormat(name)?.(text) ? [] : [complaint]);
}

export function formats(): Overload[] {
  const rules: Record<string, TextRule> = {
    dns1123Label: dnsLabel,
    dns1123Subdomain: dnsSubdomain,
    dns1035Label,
    dns1123LabelPrefix: asPrefix(dnsLabel),
    dns1123SubdomainPrefix: asPrefix(dnsSubdomain),
    dns1035LabelPrefix: asPrefix(dns1035Label),
    qualifiedName,
    labelValue,
    uri: schemaFormat("uri", "invalid URI"),
    uuid: schemaFormat("uuid", "does not match the UUID format"),
    byte: schemaFormat("byte", "invalid base64"),
    date: schemaFormat("date", "invalid date"),
    datetime: schemaFormat("datetime", "invalid datetime"),
  };
  return [
    ...Object.entries(rules).map(([name, rule]) => func(`format.${name}`, [], FORMAT, () => FORMAT.of(rule))),
    func("format.named", [STRING], optionalOf(FORMAT), (name) => {
      const rule = own(rules, name);
      return OPTIONAL.of(rule && FORMAT.of(rule));
    }),
    method(
      "validate",
      [FORMAT, STRING],
      optionalOf(listOf(STRING)),
      (format, text) => {
        const complaints = format.value(text);
        return OPTIONAL.of(complaints.length ? complaints : undefined);
      },
      { cost: (_, size) => 8 * scan(size + 1), estimate: (_, { size }) => ({ cost: 32 * scan(size) }), steps: 50 },
    ),
  ];
}
