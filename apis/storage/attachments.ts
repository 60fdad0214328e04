import { age, column, nameColumn } from "../../machinery/columns.ts";
import { disallowed, type FieldErrors, immutable, matches, required, tooLong } from "../../machinery/field-errors.ts";
import { dnsSubdomain } from "../../machinery/names.ts";
import { byteLength } from "../../machinery/text.ts";
import { csiDriverName } from "../core/pod/disk-volumes.ts";
import { validateInlineSpec, withVolumeSpecDefaults } from "../core/storage/volume-spec.ts";
import { defineResource } from "../define.ts";
import type { VolumeAttachment, VolumeAttachmentSource, VolumeError } from "../generated/storage.v1.ts";
import { withStatusOnly } from "../shared/status.ts";
import { bytesOf, MAX_MAP_BYTES } from "./parameters.ts";

const MAX_ERROR_LENGTH = 1024;

function defaults(attachment: VolumeAttachment): VolumeAttachment {
  const { spec } = attachment;
  const inline = spec.source.inlineVolumeSpec;
  return {
    ...attachment,
    spec: { ...spec, source: { ...spec.source, inlineVolumeSpec: inline && withVolumeSpecDefaults(inline) } },
  };
}

function* validateSource({
  persistentVolumeName: name,
  inlineVolumeSpec: inline,
}: VolumeAttachmentSource): FieldErrors {
  const oneOfThem = "must specify exactly one of inlineVolumeSpec and persistentVolumeName";
  if (inline && name !== undefined) yield disallowed("spec.source", oneOfThem);
  else if (inline) yield* validateInlineSpec(inline, "spec.source.inlineVolumeSpec");
  else if (name === undefined) yield required("spec.source", oneOfThem);
  else if (!name) yield required("spec.source.persistentVolumeName", "must specify non empty persistentVolumeName");
}

function* validate(
  { spec: { attacher, source, nodeName } }: VolumeAttachment,
  previous: VolumeAttachment | undefined,
): FieldErrors {
  yield* validateSource(source);
  yield* matches(nodeName, dnsSubdomain, "spec.nodeName");
  if (previous) return yield* attacher ? [] : [required("spec.attacher")];
  yield* csiDriverName(attacher, "spec.attacher");
  yield* matches(source.persistentVolumeName, dnsSubdomain, "spec.source.persistentVolumeName");
}

/** Error codes are behind a gate that is off. */
function prepareStatus(next: VolumeAttachment, previous: VolumeAttachment): VolumeAttachment {
  const { status } = next;
  const uncoded = (error: VolumeError | undefined): VolumeError | undefined =>
    error && { ...error, errorCode: undefined };
  return {
    ...withStatusOnly(next, previous),
    status: { ...status, attachError: uncoded(status.attachError), detachError: uncoded(status.detachError) },
  };
}

function* validateStatus({ status }: VolumeAttachment): FieldErrors {
  if (bytesOf(status.attachmentMetadata ?? {}) > MAX_MAP_BYTES)
    yield tooLong("status.attachmentMetadata", MAX_MAP_BYTES);
  for (const key of ["attachError", "detachError"] as const) {
    if (byteLength(status[key]?.message ?? "") > MAX_ERROR_LENGTH)
      yield tooLong(`status.${key}.message`, MAX_ERROR_LENGTH);
  }
}

export const volumeAttachments = defineResource<VolumeAttachment>({
  group: "storage.k8s.io",
  kind: "VolumeAttachment",
  names: { plural: "volumeattachments" },
  scope: "Cluster",
  returnsDeleted: true,
  requiresResourceVersion: true,
  subresources: {
    status: { prepareUpdate: prepareStatus, validateUpdate: validateStatus, resetFields: [["metadata"], ["spec"]] },
  },

  defaults,
  validate,
  validateUpdate: (next, previous) => immutable(next.spec, previous.spec, "spec"),

  columns: [
    nameColumn,
    column("Attacher", ({ spec }) => spec.attacher, { format: "name" }),
    column("PV", ({ spec }) => spec.source.persistentVolumeName ?? ""),
    column("Node", ({ spec }) => spec.nodeName),
    column("Attached", ({ status }) => status.attached, { type: "boolean" }),
    age,
  ],
});
