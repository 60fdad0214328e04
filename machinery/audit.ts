import type { Status } from "./generated/meta.v1.ts";
import type { Json } from "./json.ts";
import type { User } from "./object.ts";

export const AUDIT_API_VERSION = "audit.k8s.io/v1";
export const AUDIT_LEVELS = ["None", "Metadata", "Request", "RequestResponse"] as const;
export const AUDIT_STAGES = ["RequestReceived", "ResponseStarted", "ResponseComplete", "Panic"] as const;

export type AuditLevel = (typeof AUDIT_LEVELS)[number];
export type AuditStage = (typeof AUDIT_STAGES)[number];

export type AuditRule = {
  level: AuditLevel;
  users?: string[];
  userGroups?: string[];
  verbs?: string[];
  resources?: { group?: string; resources?: string[]; resourceNames?: string[] }[];
  namespaces?: string[];
  nonResourceURLs?: string[];
  omitStages?: AuditStage[];
  omitManagedFields?: boolean;
};

/** The first rule that matches a request decides. A request that matches none is not recorded. */
export type AuditPolicy = { rules: AuditRule[]; omitStages?: AuditStage[]; omitManagedFields?: boolean };

export type AuditEvent = {
  kind: "Event";
  apiVersion: string;
  level: AuditLevel;
  auditID: string;
  stage: AuditStage;
  requestURI: string;
  verb: string;
  /** Empty if authentication failed. */
  user: Partial<User>;
  impersonatedUser?: User;
  sourceIPs?: string[];
  userAgent?: string;
  objectRef?: {
    resource: string;
    namespace?: string;
    name?: string;
    apiGroup?: string;
    apiVersion: string;
    subresource?: string;
  };
  responseStatus?: Status;
  requestObject?: Json;
  responseObject?: Json;
  requestReceivedTimestamp: string;
  stageTimestamp: string;
  annotations?: Record<string, string>;
};

export type AuditEventList = {
  kind: "EventList";
  apiVersion: string;
  metadata: { continue?: string };
  items: AuditEvent[];
};

/** `events` are JSON texts. */
export function printEventList(events: readonly string[], metadata: object = {}): string {
  const head = `"kind":"EventList","apiVersion":"${AUDIT_API_VERSION}","metadata":${JSON.stringify(metadata)}`;
  return `{${head},"items":[${events.join(",")}]}\n`;
}
