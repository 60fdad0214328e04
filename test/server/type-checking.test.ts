import { expect, test } from "vitest";
import { newTenant } from "../support/server.ts";
import { widgetDefinition } from "../support/sharing.ts";
import { ADMISSION, rule } from "../support/webhooks.ts";

const POLICIES = `${ADMISSION}/validatingadmissionpolicies`;

async function warningsFor(resourceRule: object, expressions: string[]) {
  const api = await newTenant();
  await api.create("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", widgetDefinition());
  const validations = expressions.map((expression) => ({ expression }));
  await api.create(POLICIES, {
    metadata: { name: "a" },
    spec: { matchConstraints: { resourceRules: [resourceRule] }, validations },
  });
  const { body } = await api.until(`${POLICIES}/a`, ({ body }) => body.status.typeChecking);
  return body.status.typeChecking.expressionWarnings;
}

test.concurrent("a policy on a custom kind is checked against its CRD", async () => {
  const expressions = ["object.spec.size > 1 && 'a' in object.metadata.labels", "object.spec.size > '1'"];
  expect(await warningsFor(rule("widgets", { apiGroups: ["example.com"] }), expressions)).toEqual([
    {
      fieldRef: "spec.validations[1].expression",
      warning: expect.stringMatching(/^example.com\/v1, Kind=Widget: .*\(int, string\)/),
    },
  ]);
});

test.concurrent("a quantity is a field like any other", async () => {
  const expressions = ["object.spec.containers.all(c, quantity(c.resources.limits.cpu).isInteger())"];
  expect(await warningsFor(rule("pods"), expressions)).toBeUndefined();
});
