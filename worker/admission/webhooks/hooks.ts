import { Compiler, type Expression } from "../../../apis/admissionregistration/expressions.ts";
import { ADMISSION_GROUP } from "../../../apis/admissionregistration/matching.ts";
import type { Webhook, WebhooksView } from "../../../apis/admissionregistration/webhooks.ts";
import type { MatchResources } from "../../../apis/generated/admissionregistration.v1.ts";
import type { Budget } from "../../../machinery/cel/index.ts";
import type { ViewTable } from "../../../machinery/configuration.ts";
import type { Resource } from "../../../machinery/resource.ts";
import { forbidden } from "../../../machinery/status.ts";
import { compareTexts } from "../../../machinery/text.ts";
import { compiled } from "../../config/compiled.ts";
import type { AdmissionRequest } from "../../contracts/admission.ts";
import { bindingsOf, meetsConditions } from "../matching/evaluate.ts";
import { matchRequest, type Version } from "../matching/rules.ts";
import type { Subject } from "../matching/subject.ts";

export interface Hook extends Webhook, MatchResources {
  readonly configuration: string;
}

const compiledConditions = new WeakMap<Hook, Expression[]>();

/** The webhooks of one kind of configuration, in the order of the configurations' names. */
export function hooksOf(configurations: Resource): (request: AdmissionRequest) => readonly Hook[] {
  const hooksIn = compiled([configurations], (table: ViewTable<WebhooksView>) =>
    [...table.values()]
      .sort((a, b) => compareTexts(a.name, b.name))
      .flatMap(({ name, webhooks }) =>
        webhooks.map((webhook): Hook => ({ ...webhook, configuration: name, resourceRules: webhook.rules ?? [] })),
      ),
  );
  // No webhook has a say in its own removal.
  return ({ call, rulesOf = call, resource }) =>
    resource.group === ADMISSION_GROUP ? [] : hooksIn(rulesOf.cluster.configuration);
}

function conditionsOf(hook: Hook): Expression[] {
  let conditions = compiledConditions.get(hook);
  if (!conditions) {
    const compiler = new Compiler();
    conditions = (hook.matchConditions ?? []).map(({ expression }) => compiler.compile("condition", expression));
    compiledConditions.set(hook, conditions);
  }
  return conditions;
}

/** What to send the webhook, if it wants this request. */
export async function subjectFor(
  hook: Hook,
  request: AdmissionRequest,
  subjectIn: (version: Version) => Promise<Subject>,
  budget: Budget,
): Promise<Subject | undefined> {
  const version = matchRequest(hook, request);
  const subject = version && (await subjectIn(version));
  if (!subject || !hook.matchConditions) return subject;
  const { call } = request;
  const verdict = await call.cluster.share.step(() =>
    meetsConditions(conditionsOf(hook), bindingsOf(call, subject), budget),
  );
  if (typeof verdict === "boolean") return verdict ? subject : undefined;
  if (hook.failurePolicy === "Ignore") return undefined;
  throw forbidden(request.resource, request.name, verdict.fault);
}
