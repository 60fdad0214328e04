import { parseLegacyCidr, parseLegacyIp } from "../ip.ts";

type Format = (text: string) => boolean;

/** Longer than any address or name. It keeps the work of the patterns below small. */
const MAX_ADDRESS_LENGTH = 2048;

function shaped(pattern: RegExp): Format {
  return (text) => text.length <= MAX_ADDRESS_LENGTH && pattern.test(text);
}

function uuid(version: string, variant: string): Format {
  const hex = "[0-9a-f]";
  return shaped(new RegExp(`^${hex}{8}-?${hex}{4}-?${version}${hex}{3}-?${variant}${hex}{3}-?${hex}{12}$`, "i"));
}

function isHostname(text: string): boolean {
  const labels = text.split(".", 256);
  if (text.length > 255 || labels.some((label) => label.length > 63)) return false;
  // Kubernetes lets a lone label have one dash, and only in second place.
  if (labels.length === 1) return /^[\d\p{S}\p{L}]-?[\d\p{S}\p{L}]*$/u.test(text);
  const isLabel = (label: string): boolean => /^(?!-)[-\d\p{S}\p{L}]+(?<!-)$/u.test(label);
  return /^\p{L}{2,}$/u.test(labels.pop() ?? "") && labels.every(isLabel);
}

/** An absolute URI or an absolute path, as may stand in an HTTP request line. */
function isUri(text: string): boolean {
  if (text === "*") return true;
  if (/[^ -~\x80-\uffff]/.test(text)) return false;
  const [, scheme, rest = ""] = /^([a-z][-+.a-z\d]*:)?([^?]*)/i.exec(text) ?? [];
  if (!rest.startsWith("/")) return scheme !== undefined;
  if (/%(?![\da-f]{2})/i.test(rest)) return false;
  const authority = scheme && /^\/\/([^/]*)/.exec(rest)?.[1];
  if (!authority) return true;
  const at = authority.lastIndexOf("@");
  const isHost = /^(?:\[[^\] ]*\]|[^[ #\\^`{|}]*)$/.test(authority.slice(at + 1).replace(/:\d*$/, ""));
  const hasBadPort = /:(?!\d*$)[^:\]]*$/.test(authority.slice(at + 1));
  return isHost && !hasBadPort && /^[-\w.:~!$&'()*+,;=%@]*$/.test(authority.slice(0, at + 1));
}

function isEmail(text: string): boolean {
  if (text.length > MAX_ADDRESS_LENGTH) return false;
  const bare = text.replace(/\([^()]*\)\s*$/, "").trim();
  const address = /^(?:"[^"]*"|[^"<>@,;:])*<([^<>]*)>$/.exec(bare)?.[1] ?? bare;
  const at = address.lastIndexOf("@");
  const [local, domain] = [address.slice(0, Math.max(at, 0)), address.slice(at + 1)];
  const isDotted = (part: string): boolean => part.split(".").every((atom) => /^[^\s()<>[\]:;@\\,"]+$/.test(atom));
  return (
    (isDotted(local) || /^"(?:[^"\\]|\\.)+"$/.test(local)) && (isDotted(domain) || /^\[[\da-f:.]+\]$/i.test(domain))
  );
}

function isDate(text: string): boolean {
  // A day past the end of its month rolls over, and so prints differently.
  return /^\d{4}-\d\d-\d\d$/.test(text) && new Date(text).toJSON()?.startsWith(text) === true;
}

function isDateTime(text: string): boolean {
  return isDate(text.slice(0, 10)) && /^.{10}t([01]\d|2[0-3]):[0-5]\d:[0-5]\d(.\d+)?(z|[+-]\d\d:\d\d)$/i.test(text);
}

/** Go's notation, or any text with a number before a unit, such as `3 days`. */
function isDuration(text: string): boolean {
  return /^[-+]?0$|\d\.?\s*(?:(?:[nuµμm]?s|m|hr?|d|wk?)(?![a-zµ])|nano|micro|milli|sec|min|hour|day|week)/i.test(text);
}

function isBase64(text: string): boolean {
  return text.length % 4 === 0 && /^[a-z\d+/]+={0,2}$/i.test(text);
}

function digitSum(digits: string, weigh: (digit: number, place: number) => number): number {
  return [...digits].reduce((sum, digit, place) => sum + weigh(digit === "X" ? 10 : Number(digit), place), 0);
}

function isIsbn10(text: string): boolean {
  const digits = text.replace(/[\s-]/g, "");
  return /^\d{9}[\dX]$/.test(digits) && digitSum(digits, (digit, place) => digit * (place + 1)) % 11 === 0;
}

function isIsbn13(text: string): boolean {
  const digits = text.replace(/[\s-]/g, "");
  return /^\d{13}$/.test(digits) && digitSum(digits, (digit, place) => digit * (place % 2 ? 3 : 1)) % 10 === 0;
}

function isCreditCard(text: string): boolean {
  const digits = text.replace(/\D/g, "");
  const issuers =
    /^(4\d{12}(\d{3})?|(5[1-5]|65|35)\d{14}|6011\d{12}|3[47]\d{13}|3(0[0-5]|[68]\d)\d{11}|(2131|1800)\d{11})$/;
  const luhn = (digit: number, place: number): number =>
    (digits.length - place) % 2 ? digit : digit * 2 - (digit > 4 ? 9 : 0);
  return issuers.test(digits) && digitSum(digits, luhn) % 10 === 0;
}

function isRgbColor(text: string): boolean {
  const parts = /^rgb\((.*)\)$/.exec(text)?.[1]?.split(",", 4) ?? [];
  return parts.length === 3 && parts.every((part) => /^(0|[1-9]\d*)$/.test(part.trim()) && Number(part) < 256);
}

function isMac(text: string): boolean {
  const isGrouped =
    text.length < 60 && /^(?:[\da-f]{2}([:-])(?:[\da-f]{2}\1)+[\da-f]{2}|(?:[\da-f]{4}\.)+[\da-f]{4})$/i.test(text);
  return isGrouped && [12, 16, 40].includes(text.replace(/[:.-]/g, "").length);
}

let formats: ReadonlyMap<string, Format> | undefined;

function allFormats(): Record<string, Format> {
  return {
    bsonobjectid: shaped(/^[\da-f]{24}$/i),
    byte: isBase64,
    cidr: (text) => parseLegacyCidr(text) !== undefined,
    creditcard: isCreditCard,
    date: isDate,
    datetime: isDateTime,
    duration: isDuration,
    email: isEmail,
    hexcolor: shaped(/^#?([\da-f]{3}){1,2}$/i),
    hostname: isHostname,
    ipv4: (text) => text.includes(".") && parseLegacyIp(text) !== undefined,
    ipv6: (text) => text.includes(":") && parseLegacyIp(text) !== undefined,
    isbn: (text) => isIsbn10(text) || isIsbn13(text),
    isbn10: isIsbn10,
    isbn13: isIsbn13,
    mac: isMac,
    password: () => true,
    rgbcolor: isRgbColor,
    ssn: shaped(/^\d{3}[- ]\d\d[- ]\d{4}$/),
    uri: isUri,
    uuid: uuid("[0-9a-f]", "[0-9a-f]"),
    uuid3: uuid("3", "[0-9a-f]"),
    uuid4: uuid("4", "[89ab]"),
    uuid5: uuid("5", "[89ab]"),
  };
}

/** The test for an OpenAPI string format, if Kubernetes knows it. Dashes in the name do not count. */
export function stringFormat(name: string): Format | undefined {
  formats ??= new Map(Object.entries(allFormats()));
  return formats.get(name) ?? formats.get(name.replaceAll("-", ""));
}
