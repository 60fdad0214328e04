import { age } from "../../machinery/columns.ts";
import { type FieldErrors, invalid, oneOf, required } from "../../machinery/field-errors.ts";
import { dnsSubdomain } from "../../machinery/names.ts";
import type { Resource } from "../../machinery/resource.ts";
import { defineResource } from "../define.ts";
import type { MutatingWebhook, MutatingWebhookConfiguration } from "../generated/admissionregistration.v1.ts";
import { checkEach, requiredText, uniqueness } from "../shared/checks.ts";
import { countColumn } from "../shared/columns.ts";
import { validateClientConfig, validateReviewVersions } from "../shared/webhooks.ts";
import { Compiler } from "./expressions.ts";
import {
  ADMISSION_GROUP,
  FAILURE_POLICIES,
  validateConditions,
  validateRule,
  validateSelection,
  withScopes,
  withSelectionDefaults,
} from "./matching.ts";

/** A validating webhook is a mutating one without `reinvocationPolicy`. */
export type Webhook = MutatingWebhook;
export type WebhookConfiguration = MutatingWebhookConfiguration;
export type WebhooksView = { name: string; webhooks: Webhook[] };

const SIDE_EFFECTS = ["None", "NoneOnDryRun"];
const MAX_TIMEOUT_SECONDS = 30;

function withDefaults(webhook: Webhook): Webhook {
  const { clientConfig, failurePolicy = "Fail", timeoutSeconds = 10 } = webhook;
  const { service } = clientConfig;
  return {
    ...withSelectionDefaults(webhook),
    clientConfig: { ...clientConfig, service: service && { ...service, port: service.port ?? 443 } },
    rules: withScopes(webhook.rules),
    failurePolicy,
    timeoutSeconds,
  };
}

function fullyQualified(name: string): string[] {
  const faults = dnsSubdomain(name);
  const isShort = faults.length === 0 && name.split(".").length < 3;
  return isShort ? ["should be a domain with at least three segments separated by dots"] : faults;
}

function* validateWebhook(webhook: Webhook, compiler: Compiler, field: string): FieldErrors {
  const { sideEffects, timeoutSeconds = 1 } = webhook;
  yield* requiredText(webhook.name, fullyQualified, `${field}.name`);
  yield* checkEach(webhook.rules, `${field}.rules`, validateRule);
  yield* oneOf(webhook.failurePolicy, FAILURE_POLICIES, `${field}.failurePolicy`);
  yield* validateSelection(webhook, field);
  if (sideEffects === null) yield required(`${field}.sideEffects`, `must specify one of ${SIDE_EFFECTS.join(", ")}`);
  yield* oneOf(sideEffects, SIDE_EFFECTS, `${field}.sideEffects`);
  if (timeoutSeconds < 1 || timeoutSeconds > MAX_TIMEOUT_SECONDS) {
    const detail = `the timeout value must be between 1 and ${MAX_TIMEOUT_SECONDS} seconds`;
    yield invalid(`${field}.timeoutSeconds`, timeoutSeconds, detail);
  }
  yield* oneOf(webhook.reinvocationPolicy, ["IfNeeded", "Never"], `${field}.reinvocationPolicy`);
  yield* validateClientConfig(webhook.clientConfig, `${field}.clientConfig`);
  yield* validateConditions(webhook.matchConditions, compiler, `${field}.matchConditions`);
  yield* validateReviewVersions(webhook.admissionReviewVersions, `${field}.admissionReviewVersions`);
}

function defineConfigurations(kind: string, ownDefaults: Partial<Webhook>): Resource<WebhookConfiguration> {
  return defineResource<WebhookConfiguration>({
    group: ADMISSION_GROUP,
    kind,
    names: { plural: `${kind.toLowerCase()}s`, categories: ["api-extensions"] },
    scope: "Cluster",
    requiresResourceVersion: true,
    generationOf: ({ webhooks }) => webhooks,
    configurationView: ({ metadata: { name = "" }, webhooks = [] }): WebhooksView => ({ name, webhooks }),
    defaults: (configuration) => ({
      ...configuration,
      webhooks: configuration.webhooks?.map((webhook) => ({ ...ownDefaults, ...withDefaults(webhook) })),
    }),
    validate({ webhooks }) {
      const compiler = new Compiler();
      const unique = uniqueness();
      return checkEach(webhooks, "webhooks", function* (webhook, at) {
        yield* validateWebhook(webhook, compiler, at);
        if (webhook.name) yield* unique(webhook.name, `${at}.name`);
      });
    },
    columns: [countColumn("Webhooks", ({ webhooks }) => webhooks?.length), age],
  });
}

export const mutatingWebhookConfigurations = defineConfigurations("MutatingWebhookConfiguration", {
  reinvocationPolicy: "Never",
});
export const validatingWebhookConfigurations = defineConfigurations("ValidatingWebhookConfiguration", {});
