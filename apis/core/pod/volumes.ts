import { disallowed, duplicate, type FieldError, type FieldErrors, invalid } from "../../../machinery/field-errors.ts";
import type { ObjectMeta } from "../../../machinery/generated/meta.v1.ts";
import { validateAnnotations, validateLabels } from "../../../machinery/metadata.ts";
import { dnsLabel, dnsSubdomain } from "../../../machinery/names.ts";
import type { Volume } from "../../generated/core.v1.ts";
import { all, filled, needs, type Rule, shape, text, union } from "../../shared/combinators.ts";
import { validateClaimSpec } from "../storage/claim-spec.ts";
import * as disks from "./disk-volumes.ts";
import { configMapVolume, downwardApiVolume, projectedVolume, secretVolume } from "./file-volumes.ts";
import { descendingPath } from "./paths.ts";

export function* validateClaimMetadata({ labels, annotations, ...rest }: ObjectMeta, field: string): FieldErrors {
  yield* validateAnnotations(annotations, `${field}.annotations`);
  yield* validateLabels(labels, `${field}.labels`);
  for (const [key, value] of Object.entries(rest)) {
    if (value != null) yield disallowed(`${field}.${key === "uid" ? "uID" : key}`, "cannot be set");
  }
}

/** In the order in which Kubernetes looks for a source, which decides the one to blame when there are two. */
const source = union<Volume>(
  "volume",
  {
    emptyDir: ({ sizeLimit }, field) =>
      sizeLimit?.startsWith("-")
        ? [disallowed(`${field}.sizeLimit`, "SizeLimit field must be a valid resource quantity")]
        : [],
    hostPath: disks.hostPath,
    gitRepo: shape({ repository: filled(), directory: descendingPath }),
    gcePersistentDisk: disks.gcePersistentDisk,
    awsElasticBlockStore: disks.awsElasticBlockStore,
    secret: secretVolume,
    nfs: disks.nfs,
    iscsi: disks.iscsi,
    glusterfs: needs("endpoints", "path"),
    flocker: disks.flocker,
    persistentVolumeClaim: needs("claimName"),
    rbd: needs("monitors", "image"),
    cinder: shape({ volumeID: filled(), secretRef: disks.secretReference }),
    cephfs: needs("monitors"),
    quobyte: disks.quobyte,
    downwardAPI: downwardApiVolume,
    fc: disks.fibreChannel,
    flexVolume: disks.flexVolume,
    configMap: configMapVolume,
    azureFile: needs("secretName", "shareName"),
    vsphereVolume: needs("volumePath"),
    photonPersistentDisk: needs("pdID"),
    portworxVolume: needs("volumeID"),
    azureDisk: disks.azureDisk,
    storageos: disks.storageOs,
    projected: projectedVolume,
    scaleIO: needs("gateway", "system", "volumeName"),
    csi: disks.csi,
    ephemeral: shape(
      { volumeClaimTemplate: shape({ metadata: validateClaimMetadata, spec: validateClaimSpec }) },
      needs("volumeClaimTemplate"),
    ),
  },
  { cephfs: "cephFS", downwardAPI: "downwarAPI" },
);

const volume: Rule<Volume> = all(source, shape({ name: filled(text(dnsLabel)) }));

/** Names that other systems build from a volume's must fit too. */
function* validateDerivedNames(
  { name, iscsi, ephemeral }: Volume,
  podName: string | undefined,
  field: string,
): FieldErrors {
  if (iscsi?.initiatorName !== undefined && `${name}:${iscsi.targetPortal}`.length > 64) {
    const detail =
      "Total length of <volume name>:<iscsi.targetPortal> must be under 64 characters if iscsi.initiatorName is specified.";
    yield invalid(`${field}.name`, name, detail);
  }
  if (!ephemeral || !podName || !name) return;
  const claim = `${podName}-${name}`;
  for (const fault of dnsSubdomain(claim)) yield invalid(`${field}.name`, name, `PVC name "${claim}": ${fault}`);
}

/** The faults of a pod's volumes, and by name those that are sound, which alone can be mounted. */
export function judgeVolumes(
  volumes: readonly Volume[],
  podName: string | undefined,
  field: string,
): { errors: FieldError[]; sound: Map<string, Volume> } {
  const sound = new Map<string, Volume>();
  const generated = new Set(
    volumes.flatMap(({ name, ephemeral }) => (ephemeral && podName ? [`${podName}-${name}`] : [])),
  );
  const errors = volumes.flatMap((item, i) => {
    const at = `${field}[${i}]`;
    const faults = [...volume(item, at), ...validateDerivedNames(item, podName, at)];
    if (sound.has(item.name)) faults.push(duplicate(`${at}.name`, item.name));
    if (!faults.length) sound.set(item.name, item);
    const claim = item.persistentVolumeClaim?.claimName;
    if (claim && generated.has(claim)) {
      faults.push(
        invalid(
          `${at}.persistentVolumeClaim.claimName`,
          claim,
          "must not reference a PVC that gets created for an ephemeral volume",
        ),
      );
    }
    return faults;
  });
  return { errors, sound };
}
