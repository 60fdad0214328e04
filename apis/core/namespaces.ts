import { age, column } from "../../machinery/columns.ts";
import { type FieldErrors, invalid, matches } from "../../machinery/field-errors.ts";
import { dnsLabel } from "../../machinery/names.ts";
import { withMetadata } from "../../machinery/object.ts";
import { ALL_VERBS } from "../../machinery/resource.ts";
import { defineResource } from "../define.ts";
import type { Namespace } from "../generated/core.v1.ts";
import { eachMatches } from "../shared/checks.ts";
import { finalizerName } from "../shared/finalizers.ts";

export const SYSTEM_NAMESPACES: readonly string[] = ["default", "kube-node-lease", "kube-public", "kube-system"];
/** Holds a deleted namespace until it is empty. */
export const CONTENT_FINALIZER = "kubernetes";

function withNameLabel(namespace: Namespace): Namespace {
  const { name, labels } = namespace.metadata;
  return name ? withMetadata(namespace, { labels: { ...labels, "kubernetes.io/metadata.name": name } }) : namespace;
}

function prepareCreate(namespace: Namespace): Namespace {
  const { finalizers = [] } = namespace.spec;
  const spec = { finalizers: finalizers.includes(CONTENT_FINALIZER) ? finalizers : [...finalizers, CONTENT_FINALIZER] };
  // A generated name was not yet known when defaults ran.
  return withNameLabel({ ...namespace, spec, status: { phase: "Active" } });
}

function validatePhase({ metadata, status }: Namespace): FieldErrors {
  const [phase, when] = metadata.deletionTimestamp ? ["Terminating", "not empty"] : ["Active", "empty"];
  if (status.phase === phase) return [];
  return [invalid("status.Phase", status.phase, `may only be '${phase}' if \`deletionTimestamp\` is ${when}`)];
}

export const namespaces = defineResource<Namespace>({
  group: "",
  kind: "Namespace",
  names: { plural: "namespaces", short: ["ns"] },
  scope: "Cluster",
  verbs: ALL_VERBS.filter((verb) => verb !== "deletecollection"),
  nameRule: dnsLabel,
  returnsDeleted: true,

  defaults: (namespace) =>
    withNameLabel({ ...namespace, status: { ...namespace.status, phase: namespace.status.phase || "Active" } }),
  prepareCreate,
  prepareUpdate: (next, { spec, status }) => ({ ...next, spec, status }),
  validate: ({ spec }) => (spec.finalizers ?? []).flatMap((name) => matches(name, finalizerName, "spec.finalizers")),
  prepareDelete: (namespace) => ({ ...namespace, status: { ...namespace.status, phase: "Terminating" } }),
  isHeld: ({ spec }) => Boolean(spec.finalizers?.length),

  subresources: {
    finalize: {
      verbs: ["update"],
      resetFields: [["status"]],
      prepareUpdate: (next, { status }) => ({ ...next, status }),
      validateUpdate: ({ spec }) => eachMatches(spec.finalizers, finalizerName, "spec.finalizers"),
    },
    status: { validateUpdate: validatePhase },
  },

  fields: { "status.phase": ({ status }) => status.phase ?? "" },
  columns: [column("Status", ({ status }) => status.phase ?? ""), age],
  configurationView: ({ metadata: { name, labels, deletionTimestamp } }) => ({
    metadata: { name, labels, deletionTimestamp },
  }),
  bootstrapObjects: () => SYSTEM_NAMESPACES.map((name) => prepareCreate({ metadata: { name }, spec: {}, status: {} })),
});
