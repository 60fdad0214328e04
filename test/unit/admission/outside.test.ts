// What no client can see of webhooks and policies: audit annotations, the configuration check, and how a Worker behaves on Cloudflare.

import { scheduler } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import { validatingAdmissionPolicyBindings as bindings } from "../../../apis/admissionregistration/bindings.ts";
import { validatingAdmissionPolicies as policies } from "../../../apis/admissionregistration/policies.ts";
import { mutatingWebhookConfigurations as webhooks } from "../../../apis/admissionregistration/webhooks.ts";
import { configMaps } from "../../../apis/core/config-maps.ts";
import type { Resource } from "../../../machinery/resource.ts";
import { canonical } from "../../../machinery/shape.ts";
import { keyOf } from "../../../machinery/store/keys.ts";
import { configuredMutation } from "../../../worker/admission/mutation.ts";
import { caBundleWarnings } from "../../../worker/admission/plugins/ca-bundle.ts";
import { validatingPolicies } from "../../../worker/admission/policies/validating.ts";
import { CachedConfiguration } from "../../../worker/config/configuration.ts";
import { createEgress } from "../../../worker/egress/egress.ts";
import { createOutbound } from "../../../worker/platform/outbound.ts";
import { Shares } from "../../../worker/platform/shares/index.ts";
import { admissionRequest } from "../../../worker/registry/target.ts";
import { StaleConfiguration } from "../../../worker/storage/errors.ts";

vi.stubGlobal("scheduler", scheduler);

const RULES = [{ operations: ["*"], apiGroups: ["*"], apiVersions: ["*"], resources: ["*"] }];

type Saved = [resource: Resource, name: string, content: object];

/** The creation of a ConfigMap in a tenant that holds `saved`, where the service `a/up` answers with `response`. */
function creation(saved: Saved[], content: object = {}, response: object = {}) {
  const digests = saved.map(([resource, name, rest]): [string, string] => [
    keyOf(resource, "", name),
    JSON.stringify(resource.configurationView?.(canonical(resource, { metadata: { name }, ...rest }))),
  ]);
  const configuration = CachedConfiguration.NONE.with({ epoch: 1, since: 0, digests });
  const cluster = {
    configuration,
    share: new Shares(Date.now, 1).of("t"),
    confirm: vi.fn(),
    tenant: { metadata: { name: "t" }, spec: {} },
  };
  const fetch = vi.fn(async () => Response.json({ response }));
  const options = {
    services: ["up", "down"].map((name) => ({ tenant: "*", namespace: "a", name, binding: name.toUpperCase() })),
  };
  const annotations: Record<string, string> = {};
  const call = {
    ...{ cluster, user: { username: "u", groups: [] }, warn: vi.fn() },

    annotate: (key: string, value: string) => Object.assign(annotations, { [key]: value }),
  };
  const env = { UP: { fetch }, DOWN: { fetch: () => Promise.reject(new Error("connection refused")) } };
  const plugin = configuredMutation(createEgress(createOutbound(env, options), options), async ({ object }) => object);
  const target = { resource: configMaps, namespace: "n", name: "m", subresource: "" };
  const object = { metadata: { name: "m" }, ...content };
  const request = admissionRequest(call as never, "CREATE", target, { isDryRun: false, shown: {} }, { object });
  return { plugin, request, call, annotations, fetch };
}

function webhook(name: string) {
  const clientConfig = { service: { namespace: "a", name } };
  return {
    name: `${name}.a.io`,
    clientConfig,
    rules: RULES,
    failurePolicy: "Ignore",
    admissionReviewVersions: ["v1beta1"],
  };
}

function bound(spec: object, validationActions: string[], count = 1): Saved[] {
  return [
    [policies, "p", { spec: { matchConstraints: { resourceRules: RULES }, ...spec } }],
    ...Array.from(
      { length: count },
      (_, i): Saved => [bindings, `b${i}`, { spec: { policyName: "p", validationActions } }],
    ),
  ];
}

test("the audit event tells which webhooks were called, which failed open, and what they noted", async () => {
  const response = { allowed: true, auditAnnotations: { note: "seen", "not a key": "dropped" } };
  const { plugin, request, annotations } = creation(
    [[webhooks, "c", { webhooks: [webhook("up"), webhook("down")] }]],
    {},
    response,
  );
  await plugin.mutate?.(request);
  expect(annotations).toEqual({
    "up.a.io/note": "seen",
    "mutation.webhook.admission.k8s.io/round_0_index_0": '{"configuration":"c","webhook":"up.a.io","mutated":false}',
    "mutation.webhook.admission.k8s.io/round_0_index_1": '{"configuration":"c","webhook":"down.a.io","mutated":false}',
    "failed-open.mutation.webhook.admission.k8s.io/round_0_index_1": "down.a.io",
  });
});

test("stale configuration reaches no webhook, and is not a failure to ignore", async () => {
  const { plugin, request, call, fetch } = creation([[webhooks, "c", { webhooks: [webhook("up")] }]]);
  call.cluster.confirm.mockRejectedValue(new StaleConfiguration());
  await expect(plugin.mutate?.(request)).rejects.toBeInstanceOf(StaleConfiguration);
  expect(fetch).not.toHaveBeenCalled();
});

test("without webhooks or policies, nothing is awaited", () => {
  const { plugin, request } = creation([]);
  expect([plugin.mutate?.(request), validatingPolicies.validate?.(request)]).toEqual([undefined, undefined]);
});

test("a caBundle earns a warning where no launcher carries the call", () => {
  const { request, call } = creation([]);
  const object = { metadata: {}, webhooks: [{ clientConfig: {} }, { clientConfig: { caBundle: "YQ==" } }] };
  caBundleWarnings({ honoursCaBundle: false }).validate?.({ subresource: "", ...request, resource: webhooks, object });
  expect(call.warn.mock.calls).toEqual([[expect.stringMatching(/^webhooks\[1].clientConfig.caBundle: has no effect/)]]);
});

test("Audit admits, and notes the failures and the policy's annotations", async () => {
  const validations = [{ expression: "true" }, { expression: "false", message: "no" }];
  const auditAnnotations = [
    { key: "name", valueExpression: "string(object.metadata.name)" },
    { key: "nothing", valueExpression: "null" },
  ];
  const { request, annotations } = creation(bound({ validations, auditAnnotations }, ["Audit"]));
  await validatingPolicies.validate?.(request);
  expect(annotations).toEqual({
    "p/name": "m",
    "validation.policy.admission.k8s.io/validation_failure":
      '[{"message":"no","policy":"p","binding":"b0","expressionIndex":1,"validationActions":["Audit"]}]',
  });
});

test("many bindings share one bound on work", async () => {
  const validations = [{ expression: "object.data.all(a, object.data.all(b, true))" }];
  const content = { data: Object.fromEntries(Array.from({ length: 300 }, (_, i) => [`k${i}`, ""])) };
  const judged = (count: number) =>
    validatingPolicies.validate?.(creation(bound({ validations }, ["Deny"], count), content).request);
  await judged(1);
  await expect(judged(5000)).rejects.toThrow("running out of cost budget");
});

test("a variable that reads itself is an error", async () => {
  const variables = [{ name: "a", expression: "dyn(variables).a" }];
  const { request } = creation(bound({ variables, validations: [{ expression: "variables.a == 1" }] }, ["Deny"]));
  await expect(validatingPolicies.validate?.(request)).rejects.toThrow("refers to itself");
});
