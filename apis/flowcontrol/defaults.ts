// The schemas and levels that every tenant starts with.
import type { ObjectMeta } from "../../machinery/generated/meta.v1.ts";
import type {
  FlowSchema,
  FlowSchemaCondition,
  LimitResponse,
  PolicyRulesWithSubjects,
  PriorityLevelConfiguration,
  PriorityLevelConfigurationSpec,
  ResourcePolicyRule,
  Subject,
} from "../generated/flowcontrol.v1.ts";

export const EXEMPT = "exempt";
export const CATCH_ALL = "catch-all";
/** While this is "true" on a default object, a change to its spec is taken back. */
export const AUTO_UPDATE = "apf.kubernetes.io/autoupdate-spec";
export const DANGLING = "Dangling";

const ALL = ["*"];

/** Answers name their schema and level by UID, also before a tenant has stored any, so these are the same for all. */
function metadataOf(name: string, kind: number, index: number): ObjectMeta {
  const uid = `00000000-0000-4000-800${kind}-${String(index + 1).padStart(12, "0")}`;
  return { name, uid, annotations: { [AUTO_UPDATE]: "true" } };
}

export function danglingCondition(level: string, exists: boolean, lastTransitionTime: string): FlowSchemaCondition {
  const message = `This FlowSchema references the PriorityLevelConfiguration object named ${JSON.stringify(level)} ${exists ? "and it exists" : "but there is no such object"}`;
  const [status, reason] = exists ? ["False", "Found"] : ["True", "NotFound"];
  return { type: DANGLING, status, lastTransitionTime, reason, message };
}

export function defaultLevels(): PriorityLevelConfiguration[] {
  const queued = (queues: number, handSize = 6): LimitResponse => ({
    type: "Queue",
    queuing: { queues, handSize, queueLengthLimit: 50 },
  });
  const limited = (
    shares: number,
    lendablePercent: number,
    limitResponse: LimitResponse,
  ): PriorityLevelConfigurationSpec => ({
    type: "Limited",
    limited: { nominalConcurrencyShares: shares, limitResponse, lendablePercent },
  });
  const specs = {
    [EXEMPT]: { type: "Exempt", exempt: { nominalConcurrencyShares: 0, lendablePercent: 0 } },
    [CATCH_ALL]: limited(5, 0, { type: "Reject" }),
    "global-default": limited(20, 50, queued(128)),
    "leader-election": limited(10, 0, queued(16, 4)),
    "node-high": limited(40, 25, queued(64)),
    system: limited(30, 33, queued(64)),
    "workload-high": limited(40, 50, queued(128)),
    "workload-low": limited(100, 90, queued(128)),
  };
  return Object.entries(specs).map(([name, spec], i) => ({ metadata: metadataOf(name, 1, i), spec, status: {} }));
}

type Row = [name: string, precedence: number, level: string, by: string | undefined, rule: PolicyRulesWithSubjects];

function schemaRows(): Row[] {
  const group = (name: string): Subject => ({ kind: "Group", group: { name } });
  const user = (name: string): Subject => ({ kind: "User", user: { name } });
  const everyone = [group("system:unauthenticated"), group("system:authenticated")];
  const [manager, scheduler, nodes] = [
    user("system:kube-controller-manager"),
    user("system:kube-scheduler"),
    group("system:nodes"),
  ];
  const systemAccounts: Subject = { kind: "ServiceAccount", serviceAccount: { namespace: "kube-system", name: "*" } };

  const anywhere = { verbs: ALL, clusterScope: true, namespaces: ALL };
  const anything = (...subjects: Subject[]): PolicyRulesWithSubjects => ({
    subjects,
    resourceRules: [{ ...anywhere, apiGroups: ALL, resources: ALL }],
    nonResourceRules: [{ verbs: ALL, nonResourceURLs: ALL }],
  });
  const leases = (...verbs: string[]): ResourcePolicyRule => ({
    verbs,
    apiGroups: ["coordination.k8s.io"],
    resources: ["leases"],
    namespaces: ALL,
  });
  const probes = {
    subjects: everyone,
    nonResourceRules: [{ verbs: ["get"], nonResourceURLs: ["/healthz", "/readyz", "/livez"] }],
  };
  const elections = {
    subjects: [manager, scheduler, systemAccounts],
    resourceRules: [leases("get", "create", "update")],
  };
  const heartbeats = {
    subjects: [nodes],
    resourceRules: [{ ...anywhere, apiGroups: [""], resources: ["nodes", "nodes/status"] }, leases("*")],
  };
  return [
    [EXEMPT, 1, EXEMPT, undefined, anything(group("system:masters"))],
    [CATCH_ALL, 10_000, CATCH_ALL, "ByUser", anything(...everyone)],
    ["probes", 2, EXEMPT, undefined, probes],
    ["system-leader-election", 100, "leader-election", "ByUser", elections],
    ["system-node-high", 400, "node-high", "ByUser", heartbeats],
    ["system-nodes", 500, "system", "ByUser", anything(nodes)],
    ["kube-controller-manager", 800, "workload-high", "ByNamespace", anything(manager)],
    ["kube-scheduler", 800, "workload-high", "ByNamespace", anything(scheduler)],
    ["kube-system-service-accounts", 900, "workload-high", "ByNamespace", anything(systemAccounts)],
    ["service-accounts", 9000, "workload-low", "ByUser", anything(group("system:serviceaccounts"))],
    ["global-default", 9900, "global-default", "ByUser", anything(...everyone)],
  ];
}

export function defaultSchemas(): FlowSchema[] {
  return schemaRows().map(([name, matchingPrecedence, level, type, rule], i) => ({
    metadata: metadataOf(name, 0, i),
    spec: {
      priorityLevelConfiguration: { name: level },
      matchingPrecedence,
      distinguisherMethod: type ? { type } : undefined,
      rules: [rule],
    },
    status: { conditions: [danglingCondition(level, true, "1970-01-01T00:00:00Z")] },
  }));
}
