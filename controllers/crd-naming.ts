import { approvalCondition } from "../apis/apiextensions/approval.ts";
import { hasInvalidBundle } from "../apis/apiextensions/ca-bundle.ts";
import { isTrue, withDefinitionCondition } from "../apis/apiextensions/conditions.ts";
import { customResourceDefinitions, definitionsIn } from "../apis/apiextensions/index.ts";
import { type Settlement, settleNames } from "../apis/apiextensions/names.ts";
import type { CustomResourceDefinition } from "../apis/generated/apiextensions.v1.ts";
import type { Controller } from "../machinery/controller.ts";
import { deepEqual } from "../machinery/json.ts";
import type { ControllerContext } from "./context.ts";

const WRITES_PER_RUN = 20;

const NO_CONFLICTS = { reason: "NoConflicts", message: "no conflicts found" };
const ESTABLISHED = { status: "True", reason: "InitialNamesAccepted", message: "the initial names have been accepted" };
const NOT_ESTABLISHED = { status: "False", reason: "NotAccepted", message: "not all names are accepted" };
const INVALID_BUNDLE = {
  status: "False",
  reason: "InvalidCABundle",
  message: "the caBundle of the conversion webhook holds no certificate",
};

/** Told from the configuration view, so that a CRD whose status is right is never read. */
function isBehind({ view, accepted, conflict }: Settlement): boolean {
  return (
    !deepEqual(view.accepted, accepted) ||
    view.verdict !== (conflict ?? NO_CONFLICTS).reason ||
    (!conflict && !view.isEstablished && view.awaitsBundle !== "told") ||
    view.owesApproval === true
  );
}

function settled(
  crd: CustomResourceDefinition,
  { accepted, conflict }: Settlement,
  now: number,
): CustomResourceDefinition {
  const conditions = [
    { type: "NamesAccepted", status: conflict ? "False" : "True", ...(conflict ?? NO_CONFLICTS) },
    !isTrue(crd, "Established") && {
      type: "Established",
      ...(conflict ? NOT_ESTABLISHED : hasInvalidBundle(crd) ? INVALID_BUNDLE : ESTABLISHED),
    },
    approvalCondition(crd),
  ];
  return conditions.reduce<CustomResourceDefinition>(
    (next, condition) => (condition ? withDefinitionCondition(next, condition, now) : next),
    { ...crd, status: { ...crd.status, acceptedNames: accepted } },
  );
}

/** Writes to each CRD's status the names that it is served under. One job has a whole group, so no two race for a name. */
export const definitionNaming: Controller<ControllerContext> = {
  name: "crd-naming",

  // A new CRD holds its names before its create is acknowledged, so no later one can take them.
  runsBeforeAnswer: true,

  triggers({ resource, previous, next, now }) {
    if (resource !== customResourceDefinitions) return [];
    return [{ key: ((next ?? previous) as CustomResourceDefinition).spec.group, dueAt: previous && now }];
  },

  async reconcile(group, { configuration, definitions, now }) {
    const behind = settleNames(definitionsIn(configuration).filter((view) => view.group === group)).filter(isBehind);
    // Every write to a CRD queues this job again: that sees to the rest, and to any that changed meanwhile.
    for (const settlement of behind.slice(0, WRITES_PER_RUN)) {
      const crd = await definitions.read(settlement.view);
      if (!crd || !deepEqual(crd.spec.names, settlement.view.requested)) return undefined;
      if (!(await definitions.writeStatus(crd, settled(crd, settlement, now())))) return undefined;
    }
    return undefined;
  },
};
