import { age, type Column } from "../../../machinery/columns.ts";
import type { FieldErrors } from "../../../machinery/field-errors.ts";
import type { KubeObject } from "../../../machinery/object.ts";
import type { ReplicationControllerStatus } from "../../generated/core.v1.ts";
import { countColumn } from "../../shared/columns.ts";
import { validateCounts } from "./workload.ts";

/** A ReplicaSet, or the ReplicationController that it succeeded. */
type Replicator = KubeObject & { spec: { replicas?: number }; status: ReplicationControllerStatus };

export function validateReplicaCounts({ status }: Replicator): FieldErrors {
  return validateCounts(status, {
    observedGeneration: [],
    replicas: [],
    fullyLabeledReplicas: ["replicas"],
    readyReplicas: ["replicas"],
    availableReplicas: ["replicas", "readyReplicas"],
  });
}

export const replicaColumns: readonly Column<Replicator>[] = [
  countColumn("Desired", ({ spec }) => spec.replicas),
  countColumn("Current", ({ status }) => status.replicas),
  countColumn("Ready", ({ status }) => status.readyReplicas),
  age,
];
