import { compare } from "../compare.ts";
import { func, method, type Overload, SCANS } from "../overloads.ts";
import { BOOL, INT, STRING } from "../types.ts";
import { defineKind } from "../values.ts";
import { type Notation, ordering, read, readers } from "./parsed.ts";

type Version = { readonly numbers: readonly bigint[]; readonly prerelease: readonly (string | bigint)[] };

const SEMVER = defineKind<Version>("kubernetes.Semver", ({ numbers, prerelease }) => `${numbers}-${prerelease}`);
const MAX_VERSION_LENGTH = 1024;
const SYNTAX = /^(\d+\.\d+\.\d+)(?:-([-\da-z]+(?:\.[-\da-z]+)*))?(?:\+[-\da-z]+(?:\.[-\da-z]+)*)?$/i;

function isNumber(part: string): boolean {
  return /^\d+$/.test(part);
}

function parseVersion(text: string): Version | undefined {
  const [, core, label] = (text.length <= MAX_VERSION_LENGTH && SYNTAX.exec(text)) || [];
  if (!core) return undefined;
  const [numbers, prerelease] = [core.split("."), label?.split(".") ?? []];
  if ([...numbers, ...prerelease].some((part) => isNumber(part) && (/^0./.test(part) || BigInt(part) >> 64n)))
    return undefined;
  return { numbers: numbers.map(BigInt), prerelease: prerelease.map((part) => (isNumber(part) ? BigInt(part) : part)) };
}

export function isVersion(text: string): boolean {
  return parseVersion(text) !== undefined;
}

/** Drops a leading `v` and leading zeros, and fills in a missing minor or patch. */
function normalized(text: string): string {
  const [, core = "", rest = ""] = /^v?(\d+(?:\.\d+){0,2})(.*)$/s.exec(text) ?? [];
  const numbers = core.split(".").map((part) => part.replace(/^0+(?=\d)/, ""));
  return rest ? numbers.join(".") + rest : [...numbers, 0, 0].slice(0, 3).join(".");
}

/** Numbers come before words, and a list before any longer one that it begins. */
function compareParts(these: readonly (string | bigint)[], those: readonly (string | bigint)[]): number {
  const at = these.findIndex((part, i) => part !== those[i]);
  const [a, b] = [these[at], those[at]];
  if (a === undefined || b === undefined) return these.length - those.length;
  if (typeof a === typeof b) return compare(a, b);
  return typeof a === "bigint" ? -1 : 1;
}

function compareVersions(a: Version, b: Version): number {
  const released = Number(!a.prerelease.length) - Number(!b.prerelease.length);
  return compareParts(a.numbers, b.numbers) || released || compareParts(a.prerelease, b.prerelease);
}

const NOTATION: Notation<Version> = {
  kind: SEMVER,
  parse: parseVersion,
  complain: (text) => `${JSON.stringify(text)} is not a semantic version`,
};

export function semver(): Overload[] {
  const spelt = (text: string, normalize: boolean): string => (normalize ? normalized(text) : text);
  const pricing = { ...SCANS, steps: 200 };
  return [
    ...readers("semver", "isSemver", NOTATION),
    func(
      "semver",
      [STRING, BOOL],
      SEMVER,
      (text, normalize) => SEMVER.of(read(NOTATION, spelt(text, normalize))),
      pricing,
    ),
    func("isSemver", [STRING, BOOL], BOOL, (text, normalize) => Boolean(parseVersion(spelt(text, normalize))), pricing),
    ...ordering(SEMVER, compareVersions),
    ...["major", "minor", "patch"].map((name, i) =>
      method(name, [SEMVER], INT, ({ value }) => BigInt.asIntN(64, value.numbers[i] ?? 0n)),
    ),
  ];
}
