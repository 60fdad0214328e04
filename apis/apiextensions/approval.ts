import { type FieldErrors, invalid, required } from "../../machinery/field-errors.ts";
import type { CustomResourceDefinition, CustomResourceDefinitionCondition } from "../generated/apiextensions.v1.ts";

const ANNOTATION = "api-approved.kubernetes.io";
const DEMAND = `protected groups must have approval annotation "${ANNOTATION}" with either a URL or a reason starting with "unapproved"`;

type Approval = "Approved" | "Unapproved" | "Missing" | "Invalid";

/** Only the groups of the Kubernetes project need approval. */
function approvalOf({ spec, metadata }: CustomResourceDefinition): Approval | undefined {
  if (!/(^|\.)(k8s|kubernetes)\.io$/.test(spec.group)) return undefined;
  const text = metadata.annotations?.[ANNOTATION];
  if (!text) return "Missing";
  if (text.startsWith("unapproved")) return "Unapproved";
  return URL.parse(text)?.host ? "Approved" : "Invalid";
}

export function* validateApproval(crd: CustomResourceDefinition): FieldErrors {
  const field = `metadata.annotations[${ANNOTATION}]`;
  const approval = approvalOf(crd);
  if (approval === "Missing") yield required(field, DEMAND);
  if (approval === "Invalid") yield invalid(field, crd.metadata.annotations?.[ANNOTATION], DEMAND);
}

export function approvalCondition(crd: CustomResourceDefinition): CustomResourceDefinitionCondition | undefined {
  const approval = approvalOf(crd);
  if (!approval) return undefined;
  const text = crd.metadata.annotations?.[ANNOTATION];
  const messages = {
    Approved: `approved in ${text}`,
    Unapproved: `not approved: "${text}"`,
    Missing: DEMAND,
    Invalid: DEMAND,
  };
  return {
    type: "KubernetesAPIApprovalPolicyConformant",
    status: approval === "Approved" ? "True" : "False",
    reason: `${approval}Annotation`,
    message: messages[approval],
  };
}
