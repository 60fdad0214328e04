import type { TextRule } from "./field-errors.ts";

const LABEL = "[a-z0-9]([-a-z0-9]*[a-z0-9])?";
const QUALIFIED = "([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9]";
const ENDS = "and must start and end with an alphanumeric character";

/** A rule that bounds the length of a text and holds all of it to a pattern. */
export function patternRule(pattern: string, longest: number, wants: string, examples: readonly string[]): TextRule {
  const whole = new RegExp(`^(?:${pattern})$`);
  const sample = examples.map((example) => `'${example}', `).join(" or ");
  const mismatch = `${wants} (e.g. ${sample}regex used for validation is '${pattern}')`;
  return (text) => [
    ...(text.length > longest ? [`must be no more than ${longest} characters`] : []),
    // Text far past the limit is refused already, and need not be scanned.
    ...(text.length > 4096 || whole.test(text) ? [] : [mismatch]),
  ];
}

export const dnsLabel: TextRule = patternRule(
  LABEL,
  63,
  `a lowercase RFC 1123 label must consist of lower case alphanumeric characters or '-', ${ENDS}`,
  ["my-name", "123-abc"],
);

export const dns1035Label: TextRule = patternRule(
  "[a-z]([-a-z0-9]*[a-z0-9])?",
  63,
  "a DNS-1035 label must consist of lower case alphanumeric characters or '-', start with an alphabetic character, and end with an alphanumeric character",
  ["my-name", "abc-123"],
);

export const dnsSubdomain: TextRule = patternRule(
  `${LABEL}(\\.${LABEL})*`,
  253,
  `a lowercase RFC 1123 subdomain must consist of lower case alphanumeric characters, '-' or '.', ${ENDS}`,
  ["example.com"],
);

export const labelValue: TextRule = patternRule(
  `(${QUALIFIED})?`,
  63,
  `a valid label must be an empty string or consist of alphanumeric characters, '-', '_' or '.', ${ENDS}`,
  ["MyValue", "my_value", "12345"],
);

const namePart = patternRule(QUALIFIED, 63, `must consist of alphanumeric characters, '-', '_' or '.', ${ENDS}`, [
  "MyName",
  "my.name",
  "123-abc",
]);

/** A label key, annotation key or finalizer: a name with an optional DNS prefix. */
export const qualifiedName: TextRule = (text) => {
  const parts = text.split("/", 3);
  if (parts.length > 2)
    return [
      "a qualified name must be a name with an optional DNS subdomain prefix and '/' (e.g. 'example.com/MyName')",
    ];
  const [name = "", prefix] = parts.reverse();
  const ofPrefix = prefix === undefined ? [] : prefix ? dnsSubdomain(prefix) : ["must be non-empty"];
  const ofName = name ? namePart(name) : ["must be non-empty", ...namePart(name)];
  return [...ofPrefix.map((fault) => `prefix part ${fault}`), ...ofName.map((fault) => `name part ${fault}`)];
};

/** The least that any name must be: one segment of a URL path. */
export const pathSegment: TextRule = (text) => {
  if (text === "." || text === "..") return [`may not be '${text}'`];
  return ["/", "%"].filter((sign) => text.includes(sign)).map((sign) => `may not contain '${sign}'`);
};

/** A rule for names as it applies to a `generateName`, which may end in a dash. */
export function asPrefix(rule: TextRule): TextRule {
  return (text) => rule(text.length > 1 && text.endsWith("-") ? `${text.slice(0, -1)}a` : text);
}

// No vowels, so that no suffix spells a word.
const SUFFIX_LETTERS = "bcdfghjklmnpqrstvwxz2456789";

/** A name of at most 63 characters: the prefix and five random ones. */
export function generatedName(prefix: string, random: () => number): string {
  const suffix = Array.from({ length: 5 }, () => SUFFIX_LETTERS[Math.floor(random() * SUFFIX_LETTERS.length)]);
  return prefix.slice(0, 58) + suffix.join("");
}

/** A kind is a DNS label in any case. */
export function kindRule(kind: string): string[] {
  return dns1035Label(kind.toLowerCase()).map((fault) => `may have mixed case, but should otherwise match: ${fault}`);
}
