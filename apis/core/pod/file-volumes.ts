import { disallowed, type FieldErrors, invalid, required } from "../../../machinery/field-errors.ts";
import type {
  ConfigMapVolumeSource,
  DownwardAPIVolumeFile,
  DownwardAPIVolumeSource,
  KeyToPath,
  ProjectedVolumeSource,
  SecretProjection,
  SecretVolumeSource,
  ServiceAccountTokenProjection,
  VolumeProjection,
} from "../../generated/core.v1.ts";
import {
  all,
  atParent,
  each,
  eachBlamingList,
  filled,
  holds,
  needs,
  type Rule,
  shape,
} from "../../shared/combinators.ts";
import { validateResourceSelector, volumeFieldSelector } from "./env.ts";
import { projectedPath } from "./paths.ts";

const mode = holds<number>(
  (bits) => bits >= 0 && bits <= 0o777,
  "must be a number between 0 and 0777 (octal), both inclusive",
);
const filePath = filled(projectedPath);
const items = each(shape<KeyToPath>({ path: filePath, mode }, needs("key")));

function* validateFileSource({ fieldRef, resourceFieldRef }: DownwardAPIVolumeFile, field: string): FieldErrors {
  if (fieldRef) {
    yield* volumeFieldSelector(fieldRef, `${field}.fieldRef`);
    if (resourceFieldRef)
      yield invalid(field, "resource", "fieldRef and resourceFieldRef can not be specified simultaneously");
  } else if (!resourceFieldRef) yield required(field, "one of fieldRef and resourceFieldRef is required");
  else if (!resourceFieldRef.containerName) yield required(`${field}.resourceFieldRef.containerName`);
  else yield* validateResourceSelector(resourceFieldRef, `${field}.resourceFieldRef`);
}

export const downwardApiVolume: Rule<DownwardAPIVolumeSource> = shape({
  defaultMode: mode,
  items: atParent(eachBlamingList(shape<DownwardAPIVolumeFile>({ path: filePath, mode }, validateFileSource))),
});
export const secretVolume: Rule<SecretVolumeSource> = shape({ defaultMode: mode, items }, needs("secretName"));
export const configMapVolume: Rule<ConfigMapVolumeSource> = shape({ defaultMode: mode, items }, needs("name"));

const keysProjection = shape<SecretProjection>({ items }, needs("name"));

const projection = shape<VolumeProjection>(
  {
    secret: keysProjection,
    configMap: keysProjection,
    downwardAPI: downwardApiVolume,
    serviceAccountToken: shape<ServiceAccountTokenProjection>({
      expirationSeconds: all(
        holds((seconds) => seconds >= 600, "may not specify a duration less than 10 minutes"),
        holds((seconds) => seconds <= 2 ** 32, "may not specify a duration larger than 2^32 seconds"),
      ),
    }),
  },
  (source, field) =>
    Object.values(source).filter(Boolean).length > 1
      ? [disallowed(field, "may not specify more than 1 volume type per source")]
      : [],
);

function* validateProjectedPaths({ sources }: ProjectedVolumeSource, field: string): FieldErrors {
  const taken = new Set<string>();
  for (const { secret, configMap, downwardAPI, serviceAccountToken } of sources ?? []) {
    if (serviceAccountToken) yield* filePath(serviceAccountToken.path, `${field}.path`);
    for (const { path } of [secret, configMap, downwardAPI].flatMap<{ path: string }>(
      (source) => source?.items ?? [],
    )) {
      if (path && taken.has(path)) yield invalid(field, path, "conflicting duplicate paths");
      taken.add(path);
    }
  }
}

export const projectedVolume: Rule<ProjectedVolumeSource> = shape(
  { defaultMode: mode, sources: each(projection) },
  validateProjectedPaths,
);
