import { age, column } from "../../machinery/columns.ts";
import { conditionOf } from "../../machinery/conditions.ts";
import { duplicate, type FieldErrors, immutable, invalid, matches } from "../../machinery/field-errors.ts";
import { dns1035Label, dnsLabel, dnsSubdomain } from "../../machinery/names.ts";
import { qualified, splitApiVersion } from "../../machinery/object.ts";
import type { GroupResource } from "../../machinery/status.ts";
import {
  CONTROLLERS_GROUP,
  type ResourceRule,
  type WebhookController,
  type WebhookControllerSpec,
} from "../../machinery/webhook-controller.ts";
import { defineResource } from "../define.ts";
import { fromSchema } from "../from-schema.ts";
import { NONE } from "../shared/columns.ts";
import { validateClientConfig } from "../shared/webhooks.ts";
import { WEBHOOK_CONTROLLER_SCHEMA } from "./schema.ts";

export type ControllerView = { name: string; uid: string; generation: number; spec: WebhookControllerSpec };

/** The name is the second half of a finalizer's. */
const MAX_NAME_LENGTH = 63;

const structure = fromSchema<WebhookController>(WEBHOOK_CONTROLLER_SCHEMA);

export function resourceOfRule({ apiVersion, resource }: ResourceRule): GroupResource & { version: string } {
  return { ...splitApiVersion(apiVersion), plural: resource };
}

/** Such as `widgets.example.com`. */
export function nameOfRule({ apiVersion, resource }: ResourceRule): string {
  return qualified(resource, splitApiVersion(apiVersion).group);
}

function* validateRule(rule: ResourceRule, field: string): FieldErrors {
  const { group, version, plural } = resourceOfRule(rule);
  if (dns1035Label(version).length || (rule.apiVersion.includes("/") && dnsSubdomain(group).length))
    yield invalid(`${field}.apiVersion`, rule.apiVersion, "must be a version such as v1, or a group and a version");
  if (dnsLabel(plural).length)
    yield invalid(`${field}.resource`, plural, "must be a resource's plural name in lower case, such as configmaps");
}

function* validateSpec(spec: WebhookControllerSpec): FieldErrors {
  yield* validateRule(spec.for, "spec.for");
  const owned = new Set<string>();
  for (const [index, rule] of (spec.owns ?? []).entries()) {
    yield* validateRule(rule, `spec.owns[${index}]`);
    if (owned.has(nameOfRule(rule))) yield duplicate(`spec.owns[${index}]`, nameOfRule(rule));
    owned.add(nameOfRule(rule));
  }
  yield* validateClientConfig(spec.clientConfig, "spec.clientConfig");
  yield* matches(spec.export, dnsSubdomain, "spec.export");
}

export const webhookControllers = defineResource<WebhookController>({
  group: CONTROLLERS_GROUP,
  kind: "WebhookController",
  names: { plural: "webhookcontrollers" },
  scope: "Cluster",
  nameRule: (name) =>
    name.length > MAX_NAME_LENGTH ? [`must be no more than ${MAX_NAME_LENGTH} characters`] : dnsSubdomain(name),
  ...structure,

  validate(controller, previous, warn) {
    const errors = [...structure.validate(controller, previous, warn)];
    return errors.length ? errors : validateSpec(controller.spec);
  },
  validateUpdate: ({ spec }, { spec: previous }) => [
    ...immutable(nameOfRule(spec.for), nameOfRule(previous.for), "spec.for"),
    ...immutable(spec.export, previous.export, "spec.export"),
  ],
  generationOf: ({ spec }) => spec,
  subresources: { status: { validateUpdate: structure.validate } },
  configurationView: ({ metadata: { name = "", uid = "", generation }, spec }): ControllerView => ({
    name,
    uid,
    generation: Number(generation),
    spec,
  }),
  columns: [
    column("For", ({ spec }) => nameOfRule(spec.for)),
    column("Export", ({ spec }) => spec.export ?? NONE),
    column("Ready", ({ status }) => conditionOf(status?.conditions, "Ready")?.status ?? "Unknown"),
    column("Reason", ({ status }) => conditionOf(status?.conditions, "Ready")?.reason ?? ""),
    column("Failing", ({ status }) => status?.failing ?? 0, { type: "integer" }),
    age,
  ],
});
