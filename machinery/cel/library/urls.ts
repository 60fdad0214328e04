import { stringFormat } from "../../schema/formats.ts";
import type { Budget } from "../budget.ts";
import { fail } from "../errors.ts";
import { func, method, type Overload, scan } from "../overloads.ts";
import { BOOL, listOf, mapOf, STRING } from "../types.ts";
import { BuiltMap, defineKind } from "../values.ts";

/** Split by hand: `URL` would normalize hosts, ports and paths, and Kubernetes keeps them as written. */
type Url = { text: string; scheme: string; host: string; path: string; query: string };

const URL_KIND = defineKind<Url>("kubernetes.URL", ({ text }) => text);
const PARTS = /^(?:([a-z][-+.a-z\d]*):)?(?:\/\/([^/?#]*))?([^?#]*)(?:\?([^#]*))?/i;

function isUrl(text: string, budget: Budget): boolean {
  budget.step(100 + text.length);
  return stringFormat("uri")?.(text) === true;
}

function parseUrl(text: string, budget: Budget): Url {
  if (!isUrl(text, budget))
    fail(`URL parse error during conversion from string: parse ${JSON.stringify(text)}: invalid URI for request`);
  const [, scheme = "", authority = "", path = "", query = ""] = PARTS.exec(text) ?? [];
  const host = authority.slice(authority.lastIndexOf("@") + 1);
  return { text, scheme: scheme.toLowerCase(), host, path: scheme && !path.startsWith("/") ? "" : path, query };
}

function escapedPath({ path }: Url): string {
  if (/^[-\w.~!$&'()*+,;=:@[\]%/]*$/.test(path)) return path;
  const percent = (sign: string): string => `%${sign.charCodeAt(0).toString(16).toUpperCase()}`;
  const escaped = encodeURI(path.toWellFormed()).replace(/[!'()*]/g, percent);
  // What was escaped already stays so, unless it needs no escape.
  return escaped.replace(/%25([\da-f]{2})/gi, (_, hex: string) => {
    const sign = String.fromCharCode(Number.parseInt(hex, 16));
    return /[-\w.~$&+,/:;=@]/.test(sign) ? sign : `%${hex.toUpperCase()}`;
  });
}

function queryOf({ query }: Url, budget: Budget): BuiltMap {
  budget.step(100 + 20 * query.length);
  const wellFormed = query.split("&").filter((pair) => !/;|%(?![\da-f]{2})/i.test(pair));
  const byName = Map.groupBy(new URLSearchParams(`&${wellFormed.join("&")}`), ([name]) => name);
  return new BuiltMap([...byName].map(([name, pairs]) => [name, pairs.map(([, value]) => value)]));
}

export function urls(): Overload[] {
  const getter = (name: string, part: (url: Url) => string): Overload =>
    method(name, [URL_KIND], STRING, ({ value }, budget) => {
      budget.step(20 + value.text.length);
      return part(value);
    });
  return [
    func("url", [STRING], URL_KIND, (text, budget) => URL_KIND.of(parseUrl(text, budget)), {
      cost: scan,
      size: (size) => size,
    }),
    func("isURL", [STRING], BOOL, isUrl),
    getter("getScheme", ({ scheme }) => scheme),
    getter("getHost", ({ host }) => host),
    getter("getHostname", ({ host }) => host.replace(/:\d*$/, "").replace(/^\[(.*)\]$/, "$1")),
    getter("getPort", ({ host }) => /:(\d*)$/.exec(host)?.[1] ?? ""),
    getter("getEscapedPath", escapedPath),
    method("getQuery", [URL_KIND], mapOf(STRING, listOf(STRING)), ({ value }, budget) => queryOf(value, budget)),
  ];
}
