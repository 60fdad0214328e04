import { conditionOf } from "../../machinery/conditions.ts";
import type {
  CustomResourceDefinition,
  CustomResourceDefinitionNames as Names,
} from "../generated/apiextensions.v1.ts";
import { approvalCondition } from "./approval.ts";
import { hasInvalidBundle } from "./ca-bundle.ts";
import { isTrue } from "./conditions.ts";

export type VersionView = { name: string; hasStatus?: true; hasScale?: true };

/** What routing and discovery need of a CRD. Every worker holds one for each CRD of a tenant, so it has no schema. */
export type DefinitionView = {
  name: string;
  uid: string;
  generation: number;
  createdAt: string;
  group: string;
  isNamespaced: boolean;
  requested: Names;
  accepted: Names;
  isEstablished: boolean;
  isTerminating: boolean;
  /** The reason of the condition `NamesAccepted`. */
  verdict?: string;
  /** Its status does not yet say what its approval annotation does. */
  owesApproval?: true;
  /** Only the `caBundle` keeps it from being established: "told" once its status says so. */
  awaitsBundle?: "untold" | "told";
  storageVersion: string;
  served: VersionView[];
};

/** What routing and discovery need of any custom kind. */
export type Outline = Pick<
  DefinitionView,
  "name" | "group" | "isNamespaced" | "requested" | "storageVersion" | "served"
>;

export function configurationViewOf(crd: CustomResourceDefinition): DefinitionView {
  const { metadata, spec, status } = crd;
  const approval = approvalCondition(crd);
  const isApprovalShown = status.conditions?.some(
    ({ type, message }) => type === approval?.type && message === approval.message,
  );
  const isBundleBlamed = conditionOf(status.conditions, "Established")?.reason === "InvalidCABundle";
  const versions = spec.versions ?? [];
  return {
    name: metadata.name ?? "",
    uid: metadata.uid ?? "",
    generation: Number(metadata.generation),
    createdAt: metadata.creationTimestamp ?? "",
    group: spec.group,
    isNamespaced: spec.scope === "Namespaced",
    requested: spec.names,
    accepted: status.acceptedNames,
    isEstablished: isTrue(crd, "Established"),
    isTerminating: metadata.deletionTimestamp !== undefined,
    verdict: conditionOf(status.conditions, "NamesAccepted")?.reason,
    owesApproval: approval && !isApprovalShown ? true : undefined,
    awaitsBundle: isTrue(crd, "Established") || !hasInvalidBundle(crd) ? undefined : isBundleBlamed ? "told" : "untold",
    storageVersion: versions.find(({ storage }) => storage)?.name ?? "",
    served: versions
      .filter(({ served }) => served)
      .map(({ name, subresources }) => ({
        name,
        hasStatus: subresources?.status && true,
        hasScale: subresources?.scale && true,
      })),
  };
}
