import { age, column } from "../../machinery/columns.ts";
import { type FieldErrors, invalid, matches, oneOf, required, type TextRule } from "../../machinery/field-errors.ts";
import { dns1035Label, dnsSubdomain } from "../../machinery/names.ts";
import { defineResource } from "../define.ts";
import type {
  HTTPIngressPath,
  Ingress,
  IngressBackend,
  IngressSpec,
  IngressStatus,
} from "../generated/networking.v1.ts";
import { balancerWarnings, hostName, legacyIp } from "../shared/addresses.ts";
import { requiredText } from "../shared/checks.ts";
import { balancerAddresses, NONE } from "../shared/columns.ts";
import { each, filled, type Rule, shape, text } from "../shared/combinators.ts";
import { portNumberOrName } from "../shared/ports.ts";
import { typedReference } from "./references.ts";

const CLASS_ANNOTATION = "kubernetes.io/ingress.class";

function orWildcard(rule: TextRule): Rule<string> {
  return text((host) => {
    if (!host.includes("*")) return rule(host);
    const isValid = host.startsWith("*.") && host.length <= 253 && !dnsSubdomain(host.slice(2)).length;
    return isValid ? [] : ["a wildcard DNS-1123 subdomain must start with '*.', followed by a valid DNS subdomain"];
  });
}

function* backend({ service, resource }: IngressBackend, field: string): FieldErrors {
  if (service && resource) return yield invalid(field, "", "cannot set both resource and service backends");
  if (resource) return yield* typedReference(resource, `${field}.resource`);
  if (!service) return yield invalid(field, "", "resource or service backend is required");
  yield* requiredText(service.name, dns1035Label, `${field}.service.name`);
  const { name, number } = service.port;
  const port = name || number;
  if (name && number) yield invalid(field, "", "cannot set both port name & port number");
  else if (port) yield* portNumberOrName(port, `${field}.service.port.${name ? "name" : "number"}`);
  else yield required(field, "port name or number is required");
}

const literalPath: TextRule = (path) => [
  ...(path.startsWith("/") ? [] : ["must be an absolute path"]),
  ...["//", "/./", "/../", "%2f", "%2F"]
    .filter((part) => path.includes(part))
    .map((part) => `must not contain '${part}'`),
  ...["/..", "/."].filter((end) => path.endsWith(end)).map((end) => `cannot end with '${end}'`),
];

function* route({ path = "", pathType, backend: target }: HTTPIngressPath, field: string): FieldErrors {
  if (pathType == null) return yield required(`${field}.pathType`, "pathType must be specified");
  yield* oneOf(pathType, ["Exact", "ImplementationSpecific", "Prefix"], `${field}.pathType`);
  if (pathType === "Exact" || pathType === "Prefix") yield* matches(path, literalPath, `${field}.path`);
  if (pathType === "ImplementationSpecific" && path && !path.startsWith("/"))
    yield invalid(`${field}.path`, path, "must be an absolute path");
  yield* backend(target, `${field}.backend`);
}

const spec: Rule<IngressSpec> = shape(
  {
    ingressClassName: text(dnsSubdomain),
    defaultBackend: backend,
    rules: each(
      shape({ host: orWildcard(hostName), http: ({ paths }, at) => filled(each(route))(paths, `${at}.paths`) }),
    ),
    tls: each(shape({ hosts: each(orWildcard(dnsSubdomain)), secretName: text(dnsSubdomain) })),
  },
  ({ rules, defaultBackend }, at) =>
    rules || defaultBackend ? [] : [invalid(at, null, "either `defaultBackend` or `rules` must be specified")],
);

const status: Rule<IngressStatus> = shape({
  loadBalancer: shape({ ingress: each(shape({ ip: text(legacyIp), hostname: text(hostName) })) }),
});

function* validate(ingress: Ingress, previous: Ingress | undefined): FieldErrors {
  yield* spec(ingress.spec, "spec");
  const annotated = ingress.metadata.annotations?.[CLASS_ANNOTATION];
  if (!previous && annotated !== undefined && annotated !== (ingress.spec.ingressClassName ?? annotated))
    yield invalid(
      `annotations.${CLASS_ANNOTATION}`,
      annotated,
      "must match `ingressClassName` when both are specified",
    );
}

function describeHosts({ spec: { rules = [] } }: Ingress): string {
  const named = rules.flatMap(({ host }, i) => (host ? [{ host, i }] : [])).slice(0, 3);
  const hasMore = (named[2]?.i ?? rules.length) < rules.length - 1;
  return (named.map(({ host }) => host).join() || "*") + (hasMore ? ` + ${rules.length - 3} more...` : "");
}

export const ingresses = defineResource<Ingress>({
  group: "networking.k8s.io",
  kind: "Ingress",
  names: { plural: "ingresses", short: ["ing"] },
  scope: "Namespaced",
  subresources: { status: { validateUpdate: (next) => status(next.status, "status"), warnings: balancerWarnings } },

  validate,
  warnings: ({ metadata, spec }, previous) =>
    !previous && metadata.annotations?.[CLASS_ANNOTATION] !== undefined && spec.ingressClassName === undefined
      ? [`annotation "${CLASS_ANNOTATION}" is deprecated, please use 'spec.ingressClassName' instead`]
      : [],
  generationOf: ({ spec }) => spec,

  columns: [
    column("Class", ({ spec }) => spec.ingressClassName ?? NONE),
    column("Hosts", describeHosts),
    column("Address", ({ status }) => balancerAddresses(status.loadBalancer.ingress).join()),
    column("Ports", ({ spec }) => (spec.tls ? "80, 443" : "80")),
    age,
  ],
});
