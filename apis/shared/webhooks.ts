import { type FieldErrors, invalid, matches, required } from "../../machinery/field-errors.ts";
import { dns1035Label, dnsSubdomain } from "../../machinery/names.ts";
import type { ServiceReference, WebhookClientConfig } from "../generated/apiextensions.v1.ts";
import { portNumber } from "./ports.ts";

const REVIEW_VERSIONS = ["v1", "v1beta1"];

function urlRule(text: string): string[] {
  const url = URL.parse(text);
  const faults = [
    url?.protocol !== "https:" && "'https' is the only allowed URL scheme",
    !(url?.host && /^[^/]*\/\/[^/]/.test(text)) && "host must be specified",
    (url?.username || url?.password) && "user information is not permitted in the URL",
    url?.hash && "fragments are not permitted in the URL",
    url?.search && "query parameters are not permitted in the URL",
  ];
  return faults.flatMap((fault) => (fault ? [`${fault}; desired format: https://host[/path]`] : []));
}

function pathRule(path: string): string[] {
  if (path === "" || path === "/") return [];
  const segments = path.replace(/^\/|\/$/g, "").split("/");
  const faults = segments.flatMap((segment, i) =>
    segment ? dnsSubdomain(segment).map((fault) => `segment[${i}]: ${fault}`) : [`segment[${i}] may not be empty`],
  );
  return path.startsWith("/") ? faults : ["must start with a '/'", ...faults];
}

function* validateService({ name, namespace, port = 443, path }: ServiceReference, field: string): FieldErrors {
  if (!name) yield required(`${field}.name`, "service name is required");
  if (!namespace) yield required(`${field}.namespace`, "service namespace is required");
  yield* portNumber(port, `${field}.port`);
  yield* matches(path, pathRule, `${field}.path`);
}

/** How a webhook is reached, for admission and conversion alike. */
export function* validateClientConfig({ url, service }: WebhookClientConfig, field: string): FieldErrors {
  if ((url === undefined) === (service === undefined))
    yield required(field, "exactly one of url or service is required");
  else if (service) yield* validateService(service, `${field}.service`);
  else yield* matches(url, urlRule, `${field}.url`);
}

/** The versions of AdmissionReview or ConversionReview that a webhook takes. */
export function* validateReviewVersions(versions: string[] | null | undefined, field: string): FieldErrors {
  if (!versions?.length) {
    yield required(field, `must specify one of ${REVIEW_VERSIONS.join(", ")}`);
    return;
  }
  const seen = new Set<string>();
  for (const [i, version] of versions.entries()) {
    if (seen.has(version)) yield invalid(`${field}[${i}]`, version, "duplicate version");
    else yield* matches(version, dns1035Label, `${field}[${i}]`);
    seen.add(version);
  }
  if (!REVIEW_VERSIONS.some((known) => seen.has(known)))
    yield invalid(field, versions, `must include at least one of ${REVIEW_VERSIONS.join(", ")}`);
}
