import { type FieldErrors, required } from "../../../machinery/field-errors.ts";
import { dnsSubdomain } from "../../../machinery/names.ts";
import type { HostAlias, PodDNSConfig, PodSpec } from "../../generated/core.v1.ts";
import { legacyIp } from "../../shared/addresses.ts";
import { all, each, holds, type Rule, shape, text } from "../../shared/combinators.ts";

/** A subdomain that may end in a dot and have underscores in its labels, or the root. */
const searchPath = holds<string>(
  (path) =>
    path === "." ||
    (path.replace(/\.$/, "").length <= 253 &&
      /^_?[a-z\d]([-_a-z\d]*[a-z\d])?(\._?[a-z\d]([-_a-z\d]*[a-z\d])?)*\.?$/.test(path)),
  "must be a subdomain of at most 253 lower case alphanumeric characters, '_', '-' or '.'",
);

export const dnsConfig: Rule<PodDNSConfig> = shape({
  nameservers: all<string[]>(
    holds((servers) => servers.length <= 3, "must not have more than 3 nameservers"),
    each(text(legacyIp)),
  ),
  searches: all<string[]>(
    holds((paths) => paths.length <= 32, "must not have more than 32 search paths"),
    holds(
      (paths) => paths.join(" ").length <= 2048,
      "must not have more than 2048 characters (including spaces) in the search list",
    ),
    each(searchPath),
  ),
  options: each(({ name }, field) => (name ? [] : [required(field, "must not be empty")])),
});

export const hostAlias: Rule<HostAlias> = shape({ ip: text(legacyIp), hostnames: each(text(dnsSubdomain)) });

export function* validateOwnResolver({ dnsPolicy, dnsConfig: config }: PodSpec, field: string): FieldErrors {
  if (dnsPolicy !== "None" || config?.nameservers) return;
  yield config
    ? required(`${field}.dnsConfig.nameservers`, "must provide at least one DNS nameserver when `dnsPolicy` is None")
    : required(`${field}.dnsConfig`, "must provide `dnsConfig` when `dnsPolicy` is None");
}
