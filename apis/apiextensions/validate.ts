import { disallowed, type FieldErrors, immutable, invalid, matches, required } from "../../machinery/field-errors.ts";
import { dns1035Label, dnsSubdomain, kindRule } from "../../machinery/names.ts";
import type {
  CustomResourceConversion,
  CustomResourceDefinition,
  CustomResourceDefinitionNames,
} from "../generated/apiextensions.v1.ts";
import { eachMatches, requiredOneOf, requiredText } from "../shared/checks.ts";
import { validateClientConfig, validateReviewVersions } from "../shared/webhooks.ts";
import { validateApproval } from "./approval.ts";
import { caBundleOf, hasInvalidBundle } from "./ca-bundle.ts";
import { isTrue } from "./conditions.ts";
import { validateVersions } from "./versions.ts";

const CLIENT_FIELD = "spec.conversion.webhookClientConfig";

function groupRule(group: string): string[] {
  const faults = dnsSubdomain(group);
  return faults.length || group.includes(".") ? faults : ["should be a domain with at least one dot"];
}

/** Passes names that are absent. */
export function* validateNames(names: CustomResourceDefinitionNames, field: string): FieldErrors {
  for (const key of ["plural", "singular"] as const)
    yield* matches(names[key] || undefined, dns1035Label, `${field}.${key}`);
  for (const key of ["kind", "listKind"] as const) yield* matches(names[key] || undefined, kindRule, `${field}.${key}`);
  for (const key of ["shortNames", "categories"] as const)
    yield* eachMatches(names[key], dns1035Label, `${field}.${key}`);
  if (names.kind && names.kind === names.listKind)
    yield invalid(`${field}.listKind`, names.listKind, "kind and listKind may not be the same");
}

function* validateConversion({ strategy, webhook }: CustomResourceConversion): FieldErrors {
  const versionsField = "spec.conversion.conversionReviewVersions";
  yield* requiredOneOf(strategy, ["None", "Webhook"], "spec.conversion.strategy");
  if (strategy === "Webhook") {
    if (webhook?.clientConfig) yield* validateClientConfig(webhook.clientConfig, CLIENT_FIELD);
    else yield required(CLIENT_FIELD, "required when strategy is set to Webhook");
    yield* validateReviewVersions(webhook?.conversionReviewVersions, versionsField);
    return;
  }
  const detail = "should not be set when strategy is not set to Webhook";
  if (webhook?.clientConfig) yield disallowed(CLIENT_FIELD, detail);
  if (webhook?.conversionReviewVersions?.length) yield disallowed(versionsField, detail);
}

function* validateStoredVersions({ spec, status }: CustomResourceDefinition): FieldErrors {
  const field = "status.storedVersions";
  const stored = status.storedVersions ?? [];
  if (!stored.length) {
    yield invalid(field, stored, "must have at least one stored version");
    return;
  }
  const isStored = new Set(stored);
  const declared = new Set(spec.versions?.map(({ name }) => name));
  for (const { name, storage } of spec.versions ?? [])
    if (storage && !isStored.has(name)) yield invalid(field, stored, `must have the storage version ${name}`);
  for (const [i, name] of stored.entries()) {
    const detail = `missing from spec.versions; ${name} was previously a storage version, and must remain in spec.versions until a storage migration ensures no data remains persisted in ${name} and removes ${name} from status.storedVersions`;
    if (!declared.has(name)) yield invalid(`${field}[${i}]`, name, detail);
  }
}

export function* validateDefinition(crd: CustomResourceDefinition, previous?: CustomResourceDefinition): FieldErrors {
  const { metadata, spec } = crd;
  for (const key of ["name", "generateName"] as const)
    if (!previous && metadata[key] && metadata[key] !== `${spec.names.plural}.${spec.group}`)
      yield invalid(`metadata.${key}`, metadata[key], 'must be spec.names.plural+"."+spec.group');
  yield* requiredText(spec.group, groupRule, "spec.group");
  yield* requiredOneOf(spec.scope, ["Cluster", "Namespaced"], "spec.scope");
  for (const key of ["plural", "singular", "kind", "listKind"] as const)
    if (!spec.names[key]) yield required(`spec.names.${key}`);
  yield* validateNames(spec.names, "spec.names");
  yield* validateVersions(spec.versions ?? [], previous?.spec.versions ?? []);
  if (spec.conversion) yield* validateConversion(spec.conversion);
  if (spec.preserveUnknownFields) {
    const detail =
      "cannot set to true, set x-kubernetes-preserve-unknown-fields to true in spec.versions[*].schema instead";
    yield invalid("spec.preserveUnknownFields", true, detail);
  }
  yield* validateStoredVersions(crd);
  yield* validateApproval(crd);
}

export function* validateDefinitionUpdate(
  next: CustomResourceDefinition,
  previous: CustomResourceDefinition,
): FieldErrors {
  yield* immutable(next.spec.group, previous.spec.group, "spec.group");
  yield* immutable(next.spec.names.plural, previous.spec.names.plural, "spec.names.plural");
  if (!isTrue(previous, "Established")) return;
  yield* immutable(next.spec.scope, previous.spec.scope, "spec.scope");
  yield* immutable(next.spec.names.kind, previous.spec.names.kind, "spec.names.kind");
  // A placeholder may wait for an injector to replace it, but may not replace a bundle that works.
  if (!hasInvalidBundle(previous) && hasInvalidBundle(next))
    yield invalid(
      `${CLIENT_FIELD}.caBundle`,
      caBundleOf(next),
      "unable to load root certificates: unable to parse bytes as PEM block",
    );
}
