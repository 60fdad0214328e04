import { decodedLength } from "../../machinery/codecs/base64.ts";
import { type FieldErrors, invalid, matches, oneOf, required } from "../../machinery/field-errors.ts";
import { dns1035Label, dnsSubdomain, pathSegment } from "../../machinery/names.ts";
import type { APIService, APIServiceSpec, ServiceReference } from "../generated/apiregistration.v1.ts";
import { checkEach } from "../shared/checks.ts";

function* validatePriority(priority: number, most: number, field: string): FieldErrors {
  if (priority <= 0 || priority > most) yield invalid(field, priority, `must be positive and less than ${most}`);
}

function* validateLocal({ caBundle, insecureSkipTLSVerify }: APIServiceSpec): FieldErrors {
  if (caBundle)
    yield invalid("spec.caBundle", `${decodedLength(caBundle)} bytes`, "local APIServices may not have a caBundle");
  if (insecureSkipTLSVerify)
    yield invalid("spec.insecureSkipTLSVerify", true, "local APIServices may not have insecureSkipTLSVerify");
}

function* validateRemote({ namespace, name, port = 0 }: ServiceReference, spec: APIServiceSpec): FieldErrors {
  if (!namespace) yield required("spec.service.namespace");
  if (!name) yield required("spec.service.name");
  if (port < 1 || port > 65535)
    yield invalid("spec.service.port", port, "port is not valid: must be between 1 and 65535, inclusive");
  if (spec.insecureSkipTLSVerify && spec.caBundle)
    yield invalid("spec.insecureSkipTLSVerify", true, "may not be true if caBundle is present");
}

export function* validate({ metadata: { name, generateName }, spec }: APIService): FieldErrors {
  const { group = "", version = "", service } = spec;
  const wanted = `${version}.${group}`;
  for (const [field, given] of Object.entries({ generateName, name }))
    if (given && given !== wanted && pathSegment(given).length === 0)
      yield invalid(`metadata.${field}`, given, `must be \`spec.version+"."+spec.group\`: ${JSON.stringify(wanted)}`);
  if (group) yield* matches(group, dnsSubdomain, "spec.group");
  else if (version !== "v1") yield required("spec.group", "only v1 may have an empty group");
  yield* matches(version, dns1035Label, "spec.version");
  yield* validatePriority(spec.groupPriorityMinimum, 20_000, "spec.groupPriorityMinimum");
  yield* validatePriority(spec.versionPriority, 1000, "spec.versionPriority");
  yield* service ? validateRemote(service, spec) : validateLocal(spec);
}

export function validateStatus({ status }: APIService): FieldErrors {
  return checkEach(status.conditions, "status.conditions", (condition, field) =>
    oneOf(condition.status, ["True", "False", "Unknown"], `${field}.status`),
  );
}
