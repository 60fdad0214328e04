import { disallowed, duplicate, type FieldErrors, invalid, required } from "../../machinery/field-errors.ts";
import { timestamp } from "../../machinery/object.ts";
import type { PartSubresource } from "../../machinery/resource.ts";
import type {
  CertificateSigningRequestCondition as Condition,
  CertificateSigningRequest as Request,
} from "../generated/certificates.v1.ts";
import { requiredOneOf } from "../shared/checks.ts";
import { faultsOf } from "./der.ts";
import { assertCertificates } from "./x509.ts";

const DECISIONS = ["Approved", "Denied"];
/** Once there, these stay, and are always true. */
const FINAL = [...DECISIONS, "Failed"];

function countOf({ status }: Request, type: string): number {
  return status.conditions?.filter((condition) => condition.type === type).length ?? 0;
}

export function hasCondition(request: Request, type: string): boolean {
  return countOf(request, type) > 0;
}

function timed(conditions: readonly Condition[], { status: old }: Request, now: number): Condition[] {
  const since = new Map(
    old.conditions?.map(({ type, status, lastTransitionTime }) => [`${status} ${type}`, lastTransitionTime]),
  );
  return conditions.map((condition) => ({
    ...condition,
    lastUpdateTime: condition.lastUpdateTime ?? timestamp(now),
    lastTransitionTime:
      condition.lastTransitionTime ?? since.get(`${condition.status} ${condition.type}`) ?? timestamp(now),
  }));
}

function* validateConditions(next: Request, previous: Request): FieldErrors {
  const seen = new Set<string>();
  for (const [i, { type, status }] of (next.status.conditions ?? []).entries()) {
    const at = `status.conditions[${i}]`;
    if (!type) yield required(`${at}.type`);
    yield* requiredOneOf(status, FINAL.includes(type) ? ["True"] : ["False", "True", "Unknown"], `${at}.status`);
    if (seen.has(type)) yield duplicate(`${at}.type`, type);
    seen.add(type);
    if (DECISIONS.includes(type) && DECISIONS.every((decision) => seen.has(decision)))
      yield invalid("status.conditions", type, "Approved and Denied conditions are mutually exclusive");
  }
  for (const type of FINAL.filter((type) => hasCondition(previous, type) && !seen.has(type)))
    yield disallowed("status.conditions", `updates may not remove a condition of type "${type}"`);
}

/** For a signer: everything but the decision. */
export const status: PartSubresource<Request> = {
  resetFields: [["spec"], ["status", "conditions"]],

  prepareUpdate(next, previous, { now }) {
    const sent = next.status.conditions ?? [];
    const decided = previous.status.conditions?.filter(({ type }) => DECISIONS.includes(type));
    const conditions = sent.map((condition) => decided?.find(({ type }) => type === condition.type) ?? condition);
    return { ...next, spec: previous.spec, status: { ...next.status, conditions: timed(conditions, previous, now) } };
  },

  *validateUpdate(next, previous) {
    yield* validateConditions(next, previous);
    for (const type of DECISIONS.filter((type) => countOf(next, type) > countOf(previous, type)))
      yield disallowed("status.conditions", `updates may not add a condition of type "${type}"`);
    const { certificate } = next.status;
    if (certificate === previous.status.certificate) return;
    if (previous.status.certificate)
      yield disallowed("status.certificate", "updates may not modify existing certificate content");
    for (const fault of certificate ? faultsOf(() => assertCertificates(certificate)) : [])
      yield invalid("status.certificate", "<certificate data>", fault);
  },
};

/** For an approver: the conditions alone. */
export const approval: PartSubresource<Request> = {
  resetFields: [["spec"], ["status", "certificate"]],
  prepareUpdate: (next, previous, { now }) => ({
    ...next,
    spec: previous.spec,
    status: { ...previous.status, conditions: timed(next.status.conditions ?? [], previous, now) },
  }),
  validateUpdate: validateConditions,
};
