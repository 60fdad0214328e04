// A full, valid object of each kind, for cases to vary.
const PAST = '2020-01-02T03:04:05Z'
const MICRO = '2020-01-02T03:04:05.000000Z'
const selector = { matchLabels: { app: 'a' }, matchExpressions: [{ key: 'tier', operator: 'In', values: ['web'] }] }
const condition = { type: 'Ready', status: 'True', reason: 'Seen', message: 'm', lastTransitionTime: PAST, observedGeneration: 1 }
const backend = { service: { name: 'web', port: { number: 80 } } }
const reference = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' }
const metric = { name: 'load', selector: { matchLabels: { a: 'b' } } }
const scaling = { stabilizationWindowSeconds: 10, selectPolicy: 'Min', policies: [{ type: 'Pods', value: 1, periodSeconds: 10 }] }
const amounts = (cpu) => ({ cpu })

export const SAMPLES = {
  Service: ['api/v1', 'services', {
    spec: {
      type: 'ClusterIP', selector: { app: 'a' }, externalIPs: ['192.0.2.1'], externalTrafficPolicy: 'Local', internalTrafficPolicy: 'Local',
      ports: [{ name: 'a', port: 80, protocol: 'TCP', targetPort: 'web', appProtocol: 'http' }, { name: 'b', port: 81, targetPort: 81 }],
      sessionAffinity: 'ClientIP', sessionAffinityConfig: { clientIP: { timeoutSeconds: 5 } }, ipFamilies: ['IPv4'], ipFamilyPolicy: 'PreferDualStack', trafficDistribution: 'PreferClose',
    },
  }],
  'headless Service': ['api/v1', 'services', { spec: { clusterIP: 'None', clusterIPs: ['None'], ipFamilies: ['IPv6', 'IPv4'], ipFamilyPolicy: 'RequireDualStack' } }],
  'external Service': ['api/v1', 'services', { spec: { type: 'ExternalName', externalName: 'db.example.com.' } }],
  'balanced Service': ['api/v1', 'services', {
    spec: {
      type: 'LoadBalancer', ports: [{ port: 80 }], externalTrafficPolicy: 'Local', allocateLoadBalancerNodePorts: true,
      loadBalancerIP: '192.0.2.1', loadBalancerClass: 'example.com/lb', loadBalancerSourceRanges: ['192.0.2.0/24'],
    },
    status: { loadBalancer: { ingress: [{ ip: '192.0.2.1', ipMode: 'Proxy', hostname: 'lb.example.com', ports: [{ port: 80, protocol: 'TCP' }] }] }, conditions: [condition] },
  }],
  Endpoints: ['api/v1', 'endpoints', {
    subsets: [{ addresses: [{ ip: '192.0.2.2', hostname: 'a', nodeName: 'n' }, { ip: '192.0.2.1' }], notReadyAddresses: [{ ip: '2001:db8::1' }], ports: [{ name: 'b', port: 80, protocol: 'UDP', appProtocol: 'http' }, { name: 'a', port: 81 }] }],
  }],
  EndpointSlice: ['apis/discovery.k8s.io/v1', 'endpointslices', {
    addressType: 'IPv4',
    endpoints: [{ addresses: ['192.0.2.1'], conditions: { ready: true }, hostname: 'a', nodeName: 'n', zone: 'z', deprecatedTopology: { a: 'b' }, hints: { forZones: [{ name: 'z' }], forNodes: [{ name: 'n' }] } }],
    ports: [{ name: 'a', port: 80, protocol: 'UDP', appProtocol: 'http' }],
  }],
  Node: ['api/v1', '/nodes', {
    spec: { podCIDR: '10.1.0.0/24', podCIDRs: ['10.1.0.0/24', '2001:db8::/64'], providerID: 'cloud://a', externalID: 'a', unschedulable: true, taints: [{ key: 'k', value: 'v', effect: 'NoSchedule' }] },
    status: {
      capacity: { cpu: '4', pods: '10' }, allocatable: { cpu: '3' }, conditions: [{ type: 'Ready', status: 'True' }], addresses: [{ type: 'InternalIP', address: '192.0.2.1' }],
      nodeInfo: { kubeletVersion: 'v1.34.3', swap: { capacity: 1 } }, config: { active: { configMap: { namespace: 'a', name: 'a', uid: 'u', resourceVersion: '1', kubeletConfigKey: 'k' } } },
    },
  }],
  LimitRange: ['api/v1', 'limitranges', {
    spec: { limits: [{ type: 'Container', max: amounts('4'), min: amounts('1'), default: amounts('3'), defaultRequest: amounts('2'), maxLimitRequestRatio: amounts('2') }, { type: 'PersistentVolumeClaim', max: { storage: '1Gi' } }] },
  }],
  ResourceQuota: ['api/v1', 'resourcequotas', {
    spec: { hard: { pods: '2', 'requests.cpu': '1', 'limits.cpu': '2' }, scopes: ['NotBestEffort'], scopeSelector: { matchExpressions: [{ scopeName: 'PriorityClass', operator: 'In', values: ['a'] }] } },
    status: { hard: { pods: '2', 'requests.cpu': '1', 'limits.cpu': '2' }, used: { pods: '0', 'requests.cpu': '0', 'limits.cpu': '0' } },
  }],
  'v2 autoscaler': ['apis/autoscaling/v2', 'horizontalpodautoscalers', {
    spec: {
      scaleTargetRef: reference, minReplicas: 2, maxReplicas: 5, behavior: { scaleUp: scaling, scaleDown: { selectPolicy: 'Disabled' } },
      metrics: [
        { type: 'Object', object: { describedObject: reference, metric, target: { type: 'Value', value: '1' } } },
        { type: 'Resource', resource: { name: 'cpu', target: { type: 'Utilization', averageUtilization: 50 } } },
        { type: 'Pods', pods: { metric, target: { type: 'AverageValue', averageValue: '1' } } },
        { type: 'External', external: { metric, target: { type: 'AverageValue', averageValue: '1' } } },
        { type: 'ContainerResource', containerResource: { name: 'memory', container: 'c', target: { type: 'AverageValue', averageValue: '1Gi' } } },
      ],
    },
    status: {
      currentReplicas: 2, desiredReplicas: 3, conditions: [{ type: 'AbleToScale', status: 'True', lastTransitionTime: PAST }],
      currentMetrics: [
        { type: 'Object', object: { describedObject: reference, metric, current: { value: '2' } } },
        { type: 'Resource', resource: { name: 'cpu', current: { averageUtilization: 60, averageValue: '1' } } },
      ],
    },
  }],
  'v1 autoscaler': ['apis/autoscaling/v1', 'horizontalpodautoscalers', {
    spec: { scaleTargetRef: reference, minReplicas: 2, maxReplicas: 5, targetCPUUtilizationPercentage: 50 },
    status: { currentReplicas: 2, desiredReplicas: 3, currentCPUUtilizationPercentage: 60 },
  }],
  PodDisruptionBudget: ['apis/policy/v1', 'poddisruptionbudgets', {
    spec: { minAvailable: '50%', selector, unhealthyPodEvictionPolicy: 'AlwaysAllow' },
    status: { disruptionsAllowed: 1, currentHealthy: 1, desiredHealthy: 1, expectedPods: 1, conditions: [condition] },
  }],
  Ingress: ['apis/networking.k8s.io/v1', 'ingresses', {
    spec: {
      ingressClassName: 'edge', defaultBackend: { resource: { apiGroup: 'example.com', kind: 'Bucket', name: 'a' } }, tls: [{ hosts: ['a.example.com'], secretName: 'tls' }],
      rules: [{ host: 'a.example.com', http: { paths: [{ path: '/', pathType: 'Prefix', backend }, { path: '/a', pathType: 'ImplementationSpecific', backend: { service: { name: 'web', port: { name: 'http' } } } }] } }],
    },
    status: { loadBalancer: { ingress: [{ ip: '192.0.2.1', hostname: 'lb.example.com' }] } },
  }],
  IngressClass: ['apis/networking.k8s.io/v1', '/ingressclasses', {
    spec: { controller: 'example.com/edge', parameters: { apiGroup: 'example.com', kind: 'Settings', name: 'a', scope: 'Namespace', namespace: 'a' } },
  }],
  NetworkPolicy: ['apis/networking.k8s.io/v1', 'networkpolicies', {
    spec: {
      podSelector: selector, policyTypes: ['Ingress', 'Egress'],
      ingress: [{ ports: [{ protocol: 'UDP', port: 80, endPort: 90 }], from: [{ ipBlock: { cidr: '192.0.2.0/24', except: ['192.0.2.0/28'] } }] }],
      egress: [{ ports: [{ port: 'web' }], to: [{ podSelector: { matchLabels: { a: 'b' } }, namespaceSelector: { matchLabels: { a: 'b' } } }] }],
    },
  }],
  ServiceCIDR: ['apis/networking.k8s.io/v1', '/servicecidrs', { spec: { cidrs: ['198.51.100.0/30', '2001:db8::/126'] }, status: { conditions: [{ ...condition, status: 'False' }] } }],
  PriorityClass: ['apis/scheduling.k8s.io/v1', '/priorityclasses', { value: 5, description: 'd', preemptionPolicy: 'Never' }],
  Lease: ['apis/coordination.k8s.io/v1', 'leases', {
    spec: { holderIdentity: 'a', leaseDurationSeconds: 5, leaseTransitions: 1, renewTime: MICRO, strategy: 'OldestEmulationVersion', preferredHolder: 'b' },
  }],
  ServiceAccount: ['api/v1', 'serviceaccounts', { secrets: [{ name: 'a', kind: 'Secret' }], imagePullSecrets: [{ name: 'a' }], automountServiceAccountToken: false }],
  Secret: ['api/v1', 'secrets', { type: 'kubernetes.io/tls', immutable: true, data: { 'tls.crt': 'eA==' }, stringData: { 'tls.key': 'é' } }],
  ConfigMap: ['api/v1', 'configmaps', { immutable: true, data: { a: 'b' }, binaryData: { b: 'eA==' } }],
  'core Event': ['api/v1', 'events', {
    involvedObject: { kind: 'Pod', namespace: 'a', name: 'a', fieldPath: 'spec' }, eventTime: MICRO, type: 'Normal', reason: 'R', action: 'A', message: ' m ', count: 2,
    source: { component: 'c', host: 'h' }, reportingComponent: 'example.com/c', reportingInstance: 'i', series: { count: 2, lastObservedTime: MICRO },
  }],
  Event: ['apis/events.k8s.io/v1', 'events', {
    regarding: { kind: 'Pod', namespace: 'a', name: 'a' }, related: { name: 'b' }, eventTime: MICRO, type: 'Normal', reason: 'R', action: 'A', note: 'm',
    reportingController: 'example.com/c', reportingInstance: 'i', series: { count: 2, lastObservedTime: MICRO },
  }],
}

/** Where a sample is created. A plural that starts with a slash is not namespaced. */
export const collection = (ns, [root, plural]) => (plural.startsWith('/') ? `/${root}${plural}` : `/${root}/namespaces/${ns}/${plural}`)

/** Copies of `value` with one part removed, doubled or replaced by each of `swaps(part, path)`, each under a label. */
export function* mutations(value, swaps, path = '') {
  if (typeof value !== 'object') return yield* swaps(value, path).filter((swap) => swap !== value).map((swap) => [`${path} = ${JSON.stringify(swap).slice(0, 30)}`, swap])
  const isList = Array.isArray(value)
  for (const [key, part] of Object.entries(value)) {
    const at = isList ? `${path}[${key}]` : `${path}.${key}`
    const put = (swap) => (isList ? value.with(Number(key), swap) : { ...value, [key]: swap })
    yield [`${at} removed`, isList ? value.toSpliced(Number(key), 1) : put(undefined)]
    if (isList) yield [`${at} doubled`, [...value, part]]
    for (const [label, swap] of mutations(part, swaps, at)) yield [label, put(swap)]
  }
}
