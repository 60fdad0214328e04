import { type FieldErrors, invalid, matches, oneOf, required } from "../../../machinery/field-errors.ts";
import { deepEqual } from "../../../machinery/json.ts";
import type { Service, ServiceSpec } from "../../generated/core.v1.ts";
import { familyOf, isDualStack, legacyIp } from "../../shared/addresses.ts";
import { checkEach, uniqueness } from "../../shared/checks.ts";
import { HEADLESS, hasClusterIp, refuse } from "./traits.ts";

/** The one family that cluster IPs are allocated in. */
const SERVED = "IPv4";
const POLICY = "spec.ipFamilyPolicy";
const LISTS = ["clusterIPs", "ipFamilies"] as const;

function* validateClusterIps(
  { clusterIPs = [], ipFamilies = [] }: ServiceSpec,
  held: readonly string[] = [],
): FieldErrors {
  const field = "spec.clusterIPs";
  const faults = [
    ...checkEach(clusterIPs, field, (ip, at, i) => {
      if (i > 0 || ip !== HEADLESS) return held.includes(ip) ? [] : matches(ip, legacyIp, at);
      return clusterIPs.length > 1 ? [invalid(field, clusterIPs, "'None' must be the first and only value")] : [];
    }),
  ];
  yield* faults;
  if (clusterIPs.length > 2) yield invalid(field, clusterIPs, "may only hold up to 2 values");
  if (faults.length || clusterIPs[0] === HEADLESS) return;
  if (clusterIPs.length > 1 && !isDualStack(clusterIPs))
    yield invalid(field, clusterIPs, "may specify no more than one IP for each IP family");
  yield* checkEach(clusterIPs, field, (ip, at, i) => {
    const family = ipFamilies[i];
    const differs = (family === "IPv4" || family === "IPv6") && family !== familyOf(ip);
    return differs ? [invalid(at, ip, `expected an ${family} value as indicated by \`ipFamilies[${i}]\``)] : [];
  });
}

function* validateForm(spec: ServiceSpec, previous: ServiceSpec | undefined): FieldErrors {
  const { clusterIP, clusterIPs } = spec;
  if (clusterIP && !clusterIPs) yield required("spec.clusterIPs");
  else if (clusterIPs && (!clusterIP || clusterIPs[0] !== clusterIP))
    yield invalid(
      "spec.clusterIPs",
      clusterIPs,
      clusterIP ? "element [0] must match clusterIP" : "must be empty when `clusterIP` is empty",
    );
  const once = uniqueness();
  yield* checkEach(spec.ipFamilies, "spec.ipFamilies", (family, at) => [
    ...oneOf(family, ["IPv4", "IPv6"], at),
    ...once(family, at),
  ]);
  yield* oneOf(spec.ipFamilyPolicy, ["PreferDualStack", "RequireDualStack", "SingleStack"], POLICY);
  yield* validateClusterIps(spec, previous?.clusterIPs);
}

function* validatePolicy(spec: ServiceSpec, previous: ServiceSpec | undefined): FieldErrors {
  const { ipFamilyPolicy, clusterIPs, ipFamilies } = spec;
  for (const list of LISTS) {
    const count = spec[list]?.length ?? 0;
    if (ipFamilyPolicy === "SingleStack" && count === 2)
      yield invalid(
        POLICY,
        ipFamilyPolicy,
        `must be 'RequireDualStack' or 'PreferDualStack' when multiple ${list} are specified`,
      );
    if (ipFamilyPolicy !== "SingleStack" && count > 0 && count < (previous?.[list]?.length ?? 0))
      yield invalid(POLICY, ipFamilyPolicy, `must be 'SingleStack' to release the second of the ${list}`);
  }
  yield* checkEach(clusterIPs, "spec.clusterIPs", (ip, at, i) =>
    !ipFamilies?.[i] && familyOf(ip) === "IPv6"
      ? [invalid(at, clusterIPs, "IPv6 is not configured on this cluster")]
      : [],
  );
}

function* validateServed({ ipFamilyPolicy, ipFamilies }: ServiceSpec): FieldErrors {
  if (ipFamilyPolicy === "RequireDualStack")
    yield invalid(POLICY, ipFamilyPolicy, "this cluster is not configured for dual-stack services");
  yield* checkEach(ipFamilies, "spec.ipFamilies", (family, at) =>
    family === SERVED ? [] : [invalid(at, family, "not configured on this cluster")],
  );
}

/** Settles `ipFamilyPolicy` and `ipFamilies`, or throws. */
export function withFamilies(service: Service, previous: ServiceSpec | undefined): Service {
  if (!hasClusterIp(service.spec)) return service;
  const spec = { ...service.spec };
  // With no address and no selector, nothing ties a Service to the cluster's families.
  const isUntied = spec.clusterIP === HEADLESS && !spec.selector;
  spec.ipFamilyPolicy ??= previous?.ipFamilyPolicy ?? (isUntied ? "RequireDualStack" : "SingleStack");
  refuse(service, validateForm(spec, previous));

  const isSingle = spec.ipFamilyPolicy === "SingleStack";
  if (isSingle && deepEqual(spec.ipFamilies, previous?.ipFamilies)) spec.ipFamilies = spec.ipFamilies?.slice(0, 1);
  refuse(service, validatePolicy(spec, previous));
  if (!isUntied) refuse(service, validateServed(spec));

  const [first = SERVED] = spec.ipFamilies ?? [];
  const ipFamilies = isUntied && !isSingle ? [first, first === "IPv4" ? "IPv6" : "IPv4"] : [first];
  return { ...service, spec: { ...spec, ipFamilies } };
}
