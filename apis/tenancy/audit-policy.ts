import { AUDIT_LEVELS, AUDIT_STAGES } from "../../machinery/audit.ts";
import type { Schema } from "../../machinery/schema/schema.ts";

/** Every request is held against the rules. */
const MAX_ITEMS = 100;

const listOf = (items: Schema): Schema => ({ type: "array", maxItems: MAX_ITEMS, items });
const text: Schema = { type: "string", maxLength: 512 };
const texts = listOf(text);
const omissions: Record<string, Schema> = {
  omitStages: listOf({ type: "string", enum: [...AUDIT_STAGES] }),
  omitManagedFields: { type: "boolean" },
};

export const auditPolicySchema: Schema = {
  type: "object",
  description: "The fields of an audit.k8s.io/v1 Policy. Default: writes, access to Secrets and refusals, as Metadata.",
  required: ["rules"],
  properties: {
    ...omissions,
    rules: listOf({
      type: "object",
      required: ["level"],
      properties: {
        ...omissions,
        level: { type: "string", enum: [...AUDIT_LEVELS] },
        users: texts,
        userGroups: texts,
        verbs: texts,
        namespaces: texts,
        resources: listOf({ type: "object", properties: { group: text, resources: texts, resourceNames: texts } }),
        nonResourceURLs: listOf({ ...text, pattern: "^(\\*|/[^*]*\\*?)$" }),
      },
    }),
  },
};
