import type { Expression } from "../../../apis/admissionregistration/expressions.ts";
import {
  type Authorize,
  authorizerBindings,
  type Bindings,
  type Budget,
  EvaluationError,
  fromJson,
  MATCH_CONDITIONS_COST,
  type Value,
} from "../../../machinery/cel/index.ts";
import { joinFaults } from "../../../machinery/field-errors.ts";
import { serviceAccountGroups, serviceAccountUsername } from "../../auth/rbac/access.ts";
import { authorize } from "../../auth/rbac/authorize.ts";
import type { Call } from "../../contracts/call.ts";
import type { Subject } from "./subject.ts";

function authorizerOf({ cluster, user }: Call): Authorize {
  return ({ serviceAccount: account, resource: plural, ...access }) => {
    const actor = account && {
      username: serviceAccountUsername(account.namespace, account.name),
      groups: serviceAccountGroups(account.namespace),
    };
    const { isAllowed, reason } = authorize(cluster.configuration, actor ?? user, { ...access, plural });
    return { allowed: isAllowed, reason };
  };
}

/** What `matchConditions` see. They have no `namespaceObject`, as in Kubernetes. */
export function bindingsOf(call: Call, { attributes, object, oldObject }: Subject): Bindings {
  const { requestResource, subResource: subresource, namespace, name } = attributes;
  const { group, resource } = requestResource ?? attributes.resource;
  return {
    object: fromJson(object),
    oldObject: fromJson(oldObject),
    request: fromJson(attributes),
    namespaceObject: null,
    ...authorizerBindings(authorizerOf(call), { group, resource, subresource, namespace, name }),
  };
}

/** The value of an expression, or why it has none. */
export function evaluate({ program, fault }: Expression, bindings: Bindings, budget: Budget): Value | EvaluationError {
  try {
    return program ? program.evaluate(bindings, budget) : new EvaluationError(`compilation error: ${fault}`);
  } catch (error) {
    if (error instanceof EvaluationError) return error;
    throw error;
  }
}

export function describeFailure({ source }: Expression, { message }: EvaluationError): string {
  return `expression '${source}' resulted in error: ${message}`;
}

/** Whether all conditions hold, or what went wrong. One that is false outweighs any that fail. */
export function meetsConditions(
  conditions: readonly Expression[],
  bindings: Bindings,
  budget: Budget,
): boolean | { fault: string } {
  budget.renew(MATCH_CONDITIONS_COST);
  const faults: string[] = [];
  for (const condition of conditions) {
    const result = evaluate(condition, bindings, budget);
    if (result === false) return false;
    if (result instanceof EvaluationError) faults.push(describeFailure(condition, result));
  }
  if (faults.length === 0) return true;
  return { fault: joinFaults(faults) };
}
