import { age, column } from "../../machinery/columns.ts";
import { disallowed, type FieldErrors, invalid, required } from "../../machinery/field-errors.ts";
import { containsIp, masked, parseLegacyCidr } from "../../machinery/ip.ts";
import { validateLabelSelector } from "../../machinery/selectors/selector.ts";
import { defineResource } from "../define.ts";
import type {
  IPBlock,
  NetworkPolicy,
  NetworkPolicyPeer,
  NetworkPolicyPort,
  NetworkPolicySpec,
} from "../generated/networking.v1.ts";
import { cidrWarnings, legacyCidr } from "../shared/addresses.ts";
import { requiredText } from "../shared/checks.ts";
import { showSelector } from "../shared/columns.ts";
import { among, each, type Rule, shape, text } from "../shared/combinators.ts";
import { PROTOCOLS, portNumber, portNumberOrName, withProtocol } from "../shared/ports.ts";

function* portRange({ port, endPort }: NetworkPolicyPort, field: string): FieldErrors {
  if (endPort === undefined) return;
  const at = `${field}.endPort`;
  if (typeof port !== "number")
    return yield invalid(
      at,
      endPort,
      `may not be specified when \`port\` is ${port === undefined ? "not specified" : "non-numeric"}`,
    );
  if (endPort < port) yield invalid(at, endPort, "must be greater than or equal to `port`");
  yield* portNumber(endPort, at);
}

function ipBlock({ cidr, except }: IPBlock, field: string): FieldErrors {
  const block = parseLegacyCidr(cidr);
  if (!block) return requiredText(cidr, legacyCidr, `${field}.cidr`);
  const inside = text((written) => {
    const part = parseLegacyCidr(written);
    if (!part) return legacyCidr(written);
    return containsIp(block, masked(part).address) && part.prefixLength > block.prefixLength
      ? []
      : ["must be a strict subset of `cidr`"];
  });
  return each(inside)(except, `${field}.except`);
}

function onePeer({ podSelector, namespaceSelector, ipBlock }: NetworkPolicyPeer, field: string): FieldErrors {
  if (!podSelector && !namespaceSelector) return ipBlock ? [] : [required(field, "must specify a peer")];
  return ipBlock ? [disallowed(field, "may not specify both ipBlock and another peer")] : [];
}

const ports = each<NetworkPolicyPort>(shape({ protocol: among(...PROTOCOLS), port: portNumberOrName }, portRange));
const peers = each<NetworkPolicyPeer>(
  shape({ podSelector: validateLabelSelector, namespaceSelector: validateLabelSelector, ipBlock }, onePeer),
);

const spec: Rule<NetworkPolicySpec> = shape({
  podSelector: validateLabelSelector,
  ingress: each(shape({ ports, from: peers })),
  egress: each(shape({ ports, to: peers })),
  policyTypes: (types, at) =>
    types.length > 2
      ? [invalid(at, types, "may not specify more than two policyTypes")]
      : each(among("Ingress", "Egress"))(types, at),
});

function withProtocols<T extends { ports?: NetworkPolicyPort[] }>(rule: T): T {
  return { ...rule, ports: rule.ports?.map(withProtocol) };
}

function defaults(policy: NetworkPolicy): NetworkPolicy {
  const { podSelector, ingress, egress, policyTypes = egress ? ["Ingress", "Egress"] : ["Ingress"] } = policy.spec;
  return {
    ...policy,
    spec: { podSelector, ingress: ingress?.map(withProtocols), egress: egress?.map(withProtocols), policyTypes },
  };
}

function* peerWarnings(list: readonly NetworkPolicyPeer[] = [], field: string): Iterable<string> {
  for (const [i, { ipBlock }] of list.entries()) {
    if (!ipBlock) continue;
    yield* cidrWarnings(ipBlock.cidr, `${field}[${i}].ipBlock.cidr`);
    yield* (ipBlock.except ?? []).flatMap((cidr, j) => cidrWarnings(cidr, `${field}[${i}].ipBlock.except[${j}]`));
  }
}

function* warnings({ spec: { ingress = [], egress = [] } }: NetworkPolicy): Iterable<string> {
  for (const [i, { from }] of ingress.entries()) yield* peerWarnings(from, `spec.ingress[${i}].from`);
  for (const [i, { to }] of egress.entries()) yield* peerWarnings(to, `spec.egress[${i}].to`);
}

export const networkPolicies = defineResource<NetworkPolicy>({
  group: "networking.k8s.io",
  kind: "NetworkPolicy",
  names: { plural: "networkpolicies", short: ["netpol"] },
  scope: "Namespaced",

  defaults,
  validate: (policy) => spec(policy.spec, "spec"),
  warnings,
  generationOf: ({ spec }) => spec,

  columns: [column("Pod-Selector", ({ spec }) => showSelector(spec.podSelector)), age],
});
