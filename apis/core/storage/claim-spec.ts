import { disallowed, type FieldErrors, invalid, matches, required } from "../../../machinery/field-errors.ts";
import { dnsLabel, dnsSubdomain } from "../../../machinery/names.ts";
import { validateLabelSelector } from "../../../machinery/selectors/selector.ts";
import type { PersistentVolumeClaimSpec, TypedObjectReference } from "../../generated/core.v1.ts";
import { among, eachBlamingList, needs, type Rule, shape, text, unlessEmpty } from "../../shared/combinators.ts";
import { amountOf, fractionalByteWarnings, roundedToMilli } from "../pod/resource-list.ts";

export function withClaimSpecDefaults(spec: PersistentVolumeClaimSpec): PersistentVolumeClaimSpec {
  const { limits, requests } = spec.resources;
  return {
    volumeMode: "Filesystem",
    ...spec,
    resources: { limits: roundedToMilli(limits), requests: roundedToMilli(requests) },
  };
}

export function* validateAccessModes(modes: readonly string[] | undefined, field: string): FieldErrors {
  if (!modes?.length) return yield required(field, "at least 1 access mode is required");
  const shared = ["ReadOnlyMany", "ReadWriteMany", "ReadWriteOnce"];
  yield* eachBlamingList(among(...shared, "ReadWriteOncePod"))(modes, field);
  if (modes.includes("ReadWriteOncePod") && modes.some((mode) => shared.includes(mode))) {
    yield disallowed(field, "may not use ReadWriteOncePod with other access modes");
  }
}

const dataSource = shape<TypedObjectReference>(
  { apiGroup: unlessEmpty(text(dnsSubdomain)) },
  needs("name", "kind"),
  function* ({ apiGroup, kind, namespace }, field) {
    if (!apiGroup && kind !== "PersistentVolumeClaim") {
      yield invalid(field, kind, "must be 'PersistentVolumeClaim' when referencing the default apiGroup");
    }
    if (namespace) yield* matches(namespace, dnsLabel, `${field}.namespace`);
  },
);

function* validateSourcesAgree(
  { dataSource: local, dataSourceRef: ref }: PersistentVolumeClaimSpec,
  field: string,
): FieldErrors {
  if (!local || !ref) return;
  if (ref.namespace)
    yield invalid(field, `${field}.dataSource`, "may not be specified when dataSourceRef.namespace is specified");
  else if (local.apiGroup !== ref.apiGroup || local.kind !== ref.kind || local.name !== ref.name) {
    yield invalid(field, `${field}.dataSource`, "must match dataSourceRef");
  }
}

export const validateClaimSpec: Rule<PersistentVolumeClaimSpec> = shape(
  {
    selector: validateLabelSelector,
    *resources({ requests }, field) {
      const storage = requests?.storage;
      if (storage === undefined) yield required(`${field}[storage]`);
      else if (amountOf(storage) <= 0n) yield invalid(`${field}[storage]`, storage, "must be greater than zero");
    },
    storageClassName: unlessEmpty(text(dnsSubdomain)),
    volumeAttributesClassName: unlessEmpty(text(dnsSubdomain)),
    volumeMode: among("Block", "Filesystem"),
    dataSource,
    dataSourceRef: dataSource,
  },
  ({ accessModes }, field) => validateAccessModes(accessModes, `${field}.accessModes`),
  validateSourcesAgree,
);

export function* claimSpecWarnings({ resources }: PersistentVolumeClaimSpec, field: string): Iterable<string> {
  for (const side of ["requests", "limits"] as const)
    yield* fractionalByteWarnings(resources[side], "storage", `${field}.resources.${side}`);
}
