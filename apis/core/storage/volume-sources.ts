import type { FieldErrors } from "../../../machinery/field-errors.ts";
import { dnsLabel, dnsSubdomain } from "../../../machinery/names.ts";
import type { PersistentVolumeSource, SecretReference } from "../../generated/core.v1.ts";
import { requiredText } from "../../shared/checks.ts";
import { all, filled, holds, needs, type Rule, shape, text, union } from "../../shared/combinators.ts";
import * as disks from "../pod/disk-volumes.ts";
import { withoutBacksteps } from "../pod/paths.ts";

const located = needs<SecretReference>("name", "namespace");

function* csiSecret({ name, namespace }: SecretReference, field: string): FieldErrors {
  yield* requiredText(name, dnsSubdomain, `${field}.name`);
  yield* requiredText(namespace, dnsLabel, `${field}.namespace`);
}

/** In the order in which Kubernetes looks for a source, which decides the one to blame when there are two. */
export const persistentSource: Rule<PersistentVolumeSource> = union(
  "volume",
  {
    hostPath: disks.hostPath,
    gcePersistentDisk: disks.gcePersistentDisk,
    awsElasticBlockStore: disks.awsElasticBlockStore,
    glusterfs: shape(
      { endpointsNamespace: all(holds(Boolean, "if it is set, it must be a valid namespace name"), text(dnsLabel)) },
      needs("endpoints", "path"),
    ),
    flocker: disks.flocker,
    nfs: disks.nfs,
    rbd: needs("monitors", "image"),
    quobyte: disks.quobyte,
    cephfs: needs("monitors"),
    iscsi: shape({ secretRef: disks.secretReference }, disks.iscsi),
    cinder: shape({ volumeID: filled(), secretRef: located }),
    fc: disks.fibreChannel,
    flexVolume: disks.flexVolume,
    azureFile: shape({ secretNamespace: filled() }, needs("secretName", "shareName")),
    vsphereVolume: needs("volumePath"),
    photonPersistentDisk: needs("pdID"),
    portworxVolume: needs("volumeID"),
    azureDisk: disks.azureDisk,
    scaleIO: needs("gateway", "system", "volumeName"),
    local: shape({ path: filled(withoutBacksteps) }),
    storageos: shape({ secretRef: needs("namespace") }, disks.storageOs),
    csi: shape({
      driver: disks.csiDriverName,
      volumeHandle: filled(),
      controllerPublishSecretRef: csiSecret,
      controllerExpandSecretRef: csiSecret,
      nodePublishSecretRef: csiSecret,
      nodeExpandSecretRef: csiSecret,
    }),
  },
  { cephfs: "cephFS" },
);
