// What a provider offers under an export, as its configuration tells.

import type { BindingView } from "../../apis/admissionregistration/bindings.ts";
import { POLICY_KINDS } from "../../apis/admissionregistration/index.ts";
import type { PolicyView } from "../../apis/admissionregistration/policies.ts";
import {
  mutatingWebhookConfigurations,
  validatingWebhookConfigurations,
  type WebhooksView,
} from "../../apis/admissionregistration/webhooks.ts";
import { ATTACHMENTS } from "../../apis/kcp/attachments.ts";
import { type ExportView, exportIn } from "../../apis/kcp/exports.ts";
import { apiResourceSchemas, type SchemaView, splitSchemaName } from "../../apis/kcp/resource-schemas.ts";
import type { Configuration } from "../../machinery/configuration.ts";
import type { Json, JsonObject } from "../../machinery/json.ts";

export type Offer = ExportView & {
  /** By the names in `schemas`, those that exist. */
  found: Record<string, SchemaView | undefined>;
  /** The webhooks and policies that may have a say about the exported kinds. */
  rules: Json[];
  attachments: JsonObject;
};

type Rule = { apiGroups?: string[]; resources?: string[] };

function rulesFor(configuration: Configuration, schemas: readonly string[]): Json[] {
  const kinds = schemas.map(splitSchemaName);
  const has = (choices: readonly string[] = [], value: string): boolean =>
    choices.some((choice) => [value, "*"].includes(choice.split("/", 1).join()));
  const concerns = (rules: readonly Rule[] = []): boolean =>
    rules.some(({ apiGroups, resources }) =>
      kinds.some(({ group, name }) => has(apiGroups, group) && has(resources, name)),
    );

  const webhooks = [mutatingWebhookConfigurations, validatingWebhookConfigurations]
    .flatMap((source) => configuration.table<WebhooksView>(source).inNamespace(""))
    .flatMap(({ view }) => view.webhooks.filter(({ rules }) => concerns(rules)));
  const policies = POLICY_KINDS.flatMap(([kind, bindings]) =>
    configuration
      .table<BindingView>(bindings)
      .inNamespace("")
      .flatMap(({ view }) => {
        const policy = configuration.get<PolicyView>(kind, "", view.policyName ?? "");
        return policy && concerns(policy.matchConstraints?.resourceRules) ? [view, policy] : [];
      }),
  );
  return [...webhooks, ...policies] as Json[];
}

export function offerIn(provider: Configuration, name: string): Offer | undefined {
  const view = exportIn(provider, name);
  if (!view) return undefined;
  return {
    ...view,
    found: Object.fromEntries(view.schemas.map((one) => [one, provider.get<SchemaView>(apiResourceSchemas, "", one)])),
    rules: rulesFor(provider, view.schemas),
    attachments: Object.fromEntries(ATTACHMENTS.map((attachment) => [attachment.name, attachment.of(provider, name)])),
  };
}

export function missingSchemas({ schemas, found }: Offer): string[] {
  return schemas.filter((name) => !found[name]);
}
