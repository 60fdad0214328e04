// The least that makes an object of a kind valid, by plural. A kind that needs only a name is left out.

const pod = { containers: [{ name: "a", image: "a" }] };
const labels = { a: "a" };
const template = { metadata: { labels }, spec: pod };
const workload = { spec: { selector: { matchLabels: labels }, template } };
const job = { spec: { template: { spec: { ...pod, restartPolicy: "Never" } } } };
const accessModes = ["ReadWriteOnce"];
const binding = { roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name: "a" } };
const rule = { operations: ["CREATE"], apiGroups: ["none"], apiVersions: ["v1"], resources: ["none"] };
const devices = { devices: { requests: [{ name: "a", exactly: { deviceClassName: "a" } }] } };

export const SAMPLES: Readonly<Record<string, object>> = {
  pods: { spec: pod },
  podtemplates: { template },
  replicationcontrollers: { spec: { template } },
  deployments: workload,
  replicasets: workload,
  statefulsets: workload,
  daemonsets: workload,
  controllerrevisions: { data: {}, revision: 1 },
  jobs: job,
  cronjobs: { spec: { schedule: "@daily", jobTemplate: job } },
  services: { spec: { ports: [{ port: 80 }] } },
  events: { involvedObject: { namespace: "fuzz" } },
  persistentvolumes: { spec: { accessModes, capacity: { storage: "1" }, hostPath: { path: "/a" } } },
  persistentvolumeclaims: { spec: { accessModes, resources: { requests: { storage: "1" } } } },
  horizontalpodautoscalers: {
    spec: { maxReplicas: 2, scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name: "a" } },
  },
  endpointslices: { addressType: "IPv4" },
  ingresses: { spec: { defaultBackend: { service: { name: "a", port: { number: 80 } } } } },
  ingressclasses: { spec: { controller: "example.com/a" } },
  servicecidrs: { spec: { cidrs: ["10.9.0.0/24"] } },
  rolebindings: binding,
  clusterrolebindings: binding,
  runtimeclasses: { handler: "a" },
  storageclasses: { provisioner: "a" },
  csistoragecapacities: { storageClassName: "a" },
  volumeattachments: { spec: { attacher: "a", nodeName: "a", source: { persistentVolumeName: "a" } } },
  volumeattributesclasses: { driverName: "a", parameters: { a: "a" } },
  resourceclaims: { spec: devices },
  resourceclaimtemplates: { spec: { spec: devices } },
  resourceslices: { spec: { driver: "a", allNodes: true, pool: { name: "a", generation: 1, resourceSliceCount: 1 } } },
  flowschemas: { spec: { priorityLevelConfiguration: { name: "exempt" } } },
  prioritylevelconfigurations: { spec: { type: "Limited", limited: { limitResponse: { type: "Reject" } } } },
  validatingadmissionpolicies: {
    spec: { matchConstraints: { resourceRules: [rule] }, validations: [{ expression: "true" }] },
  },
  validatingadmissionpolicybindings: { spec: { policyName: "none", validationActions: ["Deny"] } },
};

/** A custom kind that takes any content. */
export const THINGS = {
  metadata: { name: "things.example.com" },
  spec: {
    group: "example.com",
    scope: "Namespaced",
    names: { plural: "things", kind: "Thing" },
    versions: [
      {
        name: "v1",
        served: true,
        storage: true,
        subresources: {
          status: {},
          scale: { specReplicasPath: ".spec.replicas", statusReplicasPath: ".status.replicas" },
        },
        schema: { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } },
      },
    ],
  },
};
