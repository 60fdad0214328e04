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

/** Why an export or a binding is not all that it should be, as its conditions say it. */
export type Obstacle = { readonly reason: string; readonly message: string };

/** A consumer takes all of an export's schemas in one commit. */
const MAX_SCHEMA_BYTES = 4 * 1024 * 1024;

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

export function bytesOf({ found }: Offer): number {
  return Object.values(found).reduce((sum, view) => sum + (view?.bytes ?? 0), 0);
}

export function schemaNotFound(name: string): Obstacle {
  return { reason: "APIResourceSchemaNotFound", message: `the provider has no APIResourceSchema ${name}` };
}

export function excessOf(offer: Offer): Obstacle | undefined {
  const message = `the export's schemas have ${bytesOf(offer)} bytes, and the limit is ${MAX_SCHEMA_BYTES}`;
  return bytesOf(offer) > MAX_SCHEMA_BYTES ? { reason: "SchemasTooLarge", message } : undefined;
}
