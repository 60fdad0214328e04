import { type FieldErrors, invalid, matches, notSupported, oneOf, required } from "../../../machinery/field-errors.ts";
import { asPrefix, dnsSubdomain, qualifiedName } from "../../../machinery/names.ts";
import type {
  EnvFromSource,
  EnvVar,
  EnvVarSource,
  ObjectFieldSelector,
  ResourceFieldSelector,
  SecretEnvSource,
  SecretKeySelector,
} from "../../generated/core.v1.ts";
import { filled, holds, needs, type Rule, shape, text } from "../../shared/combinators.ts";
import { configKey } from "../config-data.ts";

const IDENTITY = ["metadata.name", "metadata.namespace", "metadata.uid"];
const MAPS = ["metadata.annotations", "metadata.labels"];
const ADDRESSES = ["status.hostIP", "status.hostIPs", "status.podIP", "status.podIPs"];
const ENV_FIELDS = [...IDENTITY, "spec.nodeName", "spec.serviceAccountName", ...ADDRESSES];
const KNOWN_FIELDS = [...MAPS, ...ENV_FIELDS, "spec.host", "spec.restartPolicy", "spec.schedulerName", "status.phase"];
const RESOURCES = ["cpu", "ephemeral-storage", "memory"].flatMap((name) => [`limits.${name}`, `requests.${name}`]);
const BYTE_DIVISORS = ["1", "1k", "1M", "1G", "1T", "1P", "1E", "1Ki", "1Mi", "1Gi", "1Ti", "1Pi", "1Ei"];

function fieldSelector(supported: readonly string[]): Rule<ObjectFieldSelector> {
  return ({ apiVersion, fieldPath }, field) => {
    const at = `${field}.fieldPath`;
    if (!fieldPath) return [required(at)];
    const [, map = "", key = ""] = /^(metadata\.(?:annotations|labels))\['(.*)'\]$/s.exec(fieldPath) ?? [];
    if (apiVersion !== "v1" || !(map || KNOWN_FIELDS.includes(fieldPath))) {
      const fault =
        apiVersion === "v1" ? `field label not supported: ${fieldPath}` : `unsupported pod version: ${apiVersion}`;
      return [invalid(at, fieldPath, `error converting fieldPath: ${fault}`)];
    }
    if (map) return matches(map === "metadata.labels" ? key : key.toLowerCase(), qualifiedName, field);
    return oneOf(fieldPath === "spec.host" ? "spec.nodeName" : fieldPath, supported, at);
  };
}

export const volumeFieldSelector: Rule<ObjectFieldSelector> = fieldSelector([...MAPS, ...IDENTITY]);

export function* validateResourceSelector(
  { resource, divisor = "0" }: ResourceFieldSelector,
  field: string,
): FieldErrors {
  if (!resource) yield required(`${field}.resource`);
  else if (!RESOURCES.includes(resource) && !/^(limits|requests)\.hugepages-/.test(resource)) {
    yield notSupported(`${field}.resource`, resource, RESOURCES);
  } else {
    const divisors = resource.endsWith(".cpu") ? ["1m", "1"] : BYTE_DIVISORS;
    if (divisor !== "0" && !divisors.includes(divisor)) {
      yield invalid(`${field}.divisor`, resource, `only divisor's values ${divisors.join(", ")} are supported`);
    }
  }
}

const envName: Rule<string> = holds(
  (name) => /^[ -<>-~]*$/.test(name),
  "a valid environment variable name must consist only of printable ASCII characters other than '='",
);

const keySelector = shape<SecretKeySelector>({ key: filled(text(configKey)) }, ({ name = "" }, field) =>
  matches(name, dnsSubdomain, `${field}.name`),
);

const valueSource = shape<EnvVarSource>({
  fieldRef: fieldSelector(ENV_FIELDS),
  resourceFieldRef: validateResourceSelector,
  configMapKeyRef: keySelector,
  secretKeyRef: keySelector,
});

function* validateValueChoice({ value, valueFrom }: EnvVar, field: string): FieldErrors {
  if (!valueFrom) return;
  const at = `${field}.valueFrom`;
  const sources = Object.values(valueFrom).filter(Boolean).length;
  if (!sources)
    yield invalid(at, "", "must specify one of: `fieldRef`, `resourceFieldRef`, `configMapKeyRef` or `secretKeyRef`");
  else if (value) yield invalid(at, "", "may not be specified when `value` is not empty");
  else if (sources > 1) yield invalid(at, "", "may not have more than one field specified at a time");
}

export const envVar: Rule<EnvVar> = shape({ name: filled(envName), valueFrom: valueSource }, validateValueChoice);

const wholeSource = shape<SecretEnvSource>({ name: text(asPrefix(dnsSubdomain)) }, needs("name"));

export const envFromSource: Rule<EnvFromSource> = shape(
  { prefix: envName, configMapRef: wholeSource, secretRef: wholeSource },
  function* ({ configMapRef, secretRef }, field) {
    const list = field.slice(0, field.lastIndexOf("["));
    if (!configMapRef && !secretRef) yield invalid(list, "", "must specify one of: `configMapRef` or `secretRef`");
    if (configMapRef && secretRef) yield invalid(list, "", "may not have more than one field specified at a time");
  },
);
