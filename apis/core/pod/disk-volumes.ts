import { type FieldErrors, invalid, oneOf, required, tooLong } from "../../../machinery/field-errors.ts";
import { dnsLabel, dnsSubdomain } from "../../../machinery/names.ts";
import type {
  AWSElasticBlockStoreVolumeSource,
  AzureDiskVolumeSource,
  CSIVolumeSource,
  FCVolumeSource,
  FlexVolumeSource,
  FlockerVolumeSource,
  GCEPersistentDiskVolumeSource,
  HostPathVolumeSource,
  ISCSIVolumeSource,
  LocalObjectReference,
  NFSVolumeSource,
  PersistentVolumeSource,
  QuobyteVolumeSource,
  StorageOSVolumeSource,
  Volume,
} from "../../generated/core.v1.ts";
import {
  all,
  among,
  atParent,
  between,
  filled,
  holds,
  needs,
  type Rule,
  renamed,
  shape,
  text,
} from "../../shared/combinators.ts";
import { withoutBacksteps } from "./paths.ts";

const HOST_PATH_TYPES = [
  "",
  "BlockDevice",
  "CharDevice",
  "Directory",
  "DirectoryOrCreate",
  "File",
  "FileOrCreate",
  "Socket",
];

const IQN = /iqn\.\d{4}-\d{2}\.[a-zA-Z\d.-]+:[^,;*&$|\s]+$/;
const EUI_OR_NAA = /^(eui.[a-zA-Z\d]{16}|naa.[a-zA-Z\d]{32})$/;
/** Far above the 223 bytes that iSCSI allows a name, and low enough to keep the search for an IQN quick. */
const MAX_ISCSI_NAME_LENGTH = 4096;

const byte: Rule<number> = between(0, 255);
export const secretReference: Rule<LocalObjectReference> = needs("name");

export function withDiskDefaults<T extends Volume | PersistentVolumeSource>(source: T): T {
  const { hostPath, iscsi, rbd, azureDisk, scaleIO } = source;
  return {
    ...source,
    hostPath: hostPath && { type: "", ...hostPath },
    iscsi: iscsi && { iscsiInterface: "default", ...iscsi },
    rbd: rbd && { pool: "rbd", user: "admin", keyring: "/etc/ceph/keyring", ...rbd },
    azureDisk: azureDisk && { cachingMode: "ReadWrite", kind: "Shared", fsType: "ext4", readOnly: false, ...azureDisk },
    scaleIO: scaleIO && { storageMode: "ThinProvisioned", fsType: "xfs", ...scaleIO },
  };
}

export const hostPath: Rule<HostPathVolumeSource> = shape(
  { path: filled(withoutBacksteps) },
  ({ path, type }, field) => (path ? oneOf(type, HOST_PATH_TYPES, `${field}.type`) : []),
);

export const gcePersistentDisk: Rule<GCEPersistentDiskVolumeSource> = renamed(
  "persistentDisk",
  shape({ pdName: filled(), partition: byte }),
);

export const awsElasticBlockStore: Rule<AWSElasticBlockStoreVolumeSource> = shape({
  volumeID: filled(),
  partition: byte,
});

export const nfs: Rule<NFSVolumeSource> = shape(
  { path: holds((path) => path.startsWith("/"), "must be an absolute path") },
  needs("server", "path"),
);

const iscsiName = holds<string>(
  (name) => name.length <= MAX_ISCSI_NAME_LENGTH && (name.startsWith("iqn") ? IQN : EUI_OR_NAA).test(name),
  "must be valid format starting with iqn, eui, or naa",
);

export const iscsi: Rule<ISCSIVolumeSource> = shape(
  { targetPortal: filled(), iqn: filled(iscsiName), lun: byte },
  function* ({ chapAuthDiscovery, chapAuthSession, secretRef, initiatorName }, field) {
    if ((chapAuthDiscovery || chapAuthSession) && !secretRef) yield required(`${field}.secretRef`);
    if (initiatorName !== undefined) yield* iscsiName(initiatorName, `${field}.initiatorname`);
  },
);

export function* fibreChannel({ targetWWNs, wwids, lun }: FCVolumeSource, field: string): FieldErrors {
  const at = `${field}.targetWWNs`;
  if (!targetWWNs && !wwids) yield required(at, "must specify either targetWWNs or wwids, but not both");
  if (!targetWWNs) return;
  if (wwids) yield invalid(at, targetWWNs, "targetWWNs and wwids can not be specified simultaneously");
  if (lun === undefined) yield required(`${field}.lun`, "lun is required if targetWWNs is specified");
  else yield* byte(lun, `${field}.lun`);
}

export const flocker: Rule<FlockerVolumeSource> = shape(
  { datasetName: holds((name) => !name.includes("/"), "must not contain '/'") },
  function* ({ datasetName, datasetUUID }, field) {
    if (!datasetName && !datasetUUID) yield required(field, "one of datasetName and datasetUUID is required");
    if (datasetName && datasetUUID)
      yield invalid(field, "resource", "datasetName and datasetUUID can not be specified simultaneously");
  },
);

export function* quobyte({ registry, tenant = "", volume }: QuobyteVolumeSource, field: string): FieldErrors {
  const wanted = "must be a host:port pair or multiple pairs separated by commas";
  if (!registry) yield required(`${field}.registry`, wanted);
  else if (tenant.length > 64)
    yield required(`${field}.tenant`, "must be a UUID and may not exceed a length of 64 characters");
  else if (!registry.split(",").every((pair) => /^(\[[^[\]]*\]|[^:[\]]*):[^:[\]]*$/.test(pair))) {
    yield invalid(`${field}.registry`, registry, wanted);
  }
  if (!volume) yield required(`${field}.volume`);
}

export const flexVolume: Rule<FlexVolumeSource> = shape({
  driver: filled(),
  options: (options, field) =>
    Object.keys(options)
      .filter((key) => /(^|\.)(kubernetes|k8s)\.io$/i.test(key.split("/", 1)[0] ?? ""))
      .map((key) => invalid(`${field}[${key}]`, key, "kubernetes.io and k8s.io namespaces are reserved")),
});

export const azureDisk: Rule<AzureDiskVolumeSource> = shape(
  { cachingMode: among("None", "ReadOnly", "ReadWrite"), kind: among("Dedicated", "Managed", "Shared") },
  needs("diskName", "diskURI"),
  function* ({ kind, diskURI }, field) {
    const start = kind === "Managed" ? "/subscriptions/" : "https://";
    if (!diskURI.startsWith(start)) yield* oneOf(diskURI, [`${start}…`], `${field}.diskURI`);
  },
);

export const storageOs: Rule<StorageOSVolumeSource> = shape(
  { volumeName: text(dnsLabel), volumeNamespace: text(dnsLabel), secretRef: secretReference },
  needs("volumeName"),
);

export const csiDriverName: Rule<string> = all(
  filled((name, field) => (name.length > 63 ? [tooLong(field, 63)] : [])),
  text((name) => dnsSubdomain(name.toLowerCase())),
);

export const csi: Rule<CSIVolumeSource> = shape({
  driver: csiDriverName,
  nodePublishSecretRef: all(secretReference, atParent(shape({ name: text(dnsSubdomain) }))),
});
