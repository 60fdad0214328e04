// Dry runs, subresources and ownership, where a write passes through more than one form of an object.
import { ADMISSION, amend, anything, claim, CRDS, cronJob, is, job, RBAC, template, webhook, apps, CODE, container, core, crd, crdPath, DRY, establish, group, install, integer, merged, named, object, pod, pods, QUIET, rbac, ruled, service, SPEC, string, version, widget, widgets, within, workload } from './_ext.mjs'
import { collection, SAMPLES as KINDS } from './_kinds.mjs'
import { edits, FIELDS, generation, note } from './_notes.mjs'
import { SAMPLES as STORAGE, signingRequest } from './_storage.mjs'

const SMALL = { requests: { cpu: '1', memory: '1Gi' }, limits: { memory: '2Gi' } }
const CSRS = '/apis/certificates.k8s.io/v1/certificatesigningrequests'
const TARGET = { maxReplicas: 2, scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'a' } }
const SCALED = { subresources: { status: {}, scale: { specReplicasPath: '.spec.n', statusReplicasPath: '.status.n' } } }
const scale = (rest) => named('a', { apiVersion: 'autoscaling/v1', kind: 'Scale', ...rest })

export default {
  async 'a dry run of a patch, an apply or a status passes through the stored version'(t) {
    const subresources = { status: {} }
    const of = (fields) => object({ spec: object(fields), status: object(fields) })
    await establish(t, crd(t, [version(undefined, { root: of({ stored: { ...string, default: 'one' } }), subresources }), version(undefined, { name: 'v2', root: of({ stored: string, extra: string }), subresources })]))
    const path = `${widgets(t, 'v2')}/a`
    const body = widget(t, 'a', { extra: 'z' }, { apiVersion: `${group(t)}/v2` })
    await t.patch(`${path}${DRY}&fieldManager=m`, 'apply', body)
    await t.given(widgets(t, 'v2'), body)
    await t.patch(path + DRY, 'merge', { spec: { stored: null, extra: 'y' } })
    await t.patch(`${path}/status${DRY}`, 'merge', { status: { extra: 'y' } })
  },

  async 'a resize is judged container by container'(t) {
    const path = await pods(t)
    const policy = (restartPolicy) => [{ resourceName: 'memory', restartPolicy }]
    const sized = (name, rest) => container({ name, resources: SMALL, ...rest })
    const stored = await t.given(path, pod('a', { containers: [sized('c', { resizePolicy: policy('NotRequired') }), sized('d')], initContainers: [sized('i'), sized('s', { restartPolicy: 'Always' })] }))
    const more = { resources: { requests: { cpu: '2' } } }
    const main = (change) => ({ spec: { containers: [{ name: 'c', ...change }] } })
    const init = (name, change) => ({ spec: { initContainers: [{ name, ...change }] } })
    await edits(t, `${path}/a/resize`, {
      cpu: main(more),
      'the same policy': main({ resizePolicy: policy('NotRequired') }),
      'no policy': main({ resizePolicy: null }),
      'a policy and cpu': main({ ...more, resizePolicy: policy('RestartContainer') }),
      image: main({ image: 'app:2' }),
      storage: main({ resources: { limits: { 'ephemeral-storage': '1Gi' } } }),
      'no limits': main({ resources: { limits: null } }),
      'no memory limit': main({ resources: { limits: { memory: null } } }),
      'no cpu request': main({ resources: { requests: { cpu: null } } }),
      'less memory': main({ resources: { limits: { memory: '1500Mi' } } }),
      'a container less': main({ $patch: 'delete' }),
      'an init container': init('i', more),
      'the policy of an init container': init('i', { resizePolicy: policy('NotRequired') }),
      'a sidecar': init('s', more),
      'the policy of a sidecar': init('s', { resizePolicy: policy('RestartContainer') }),
      'an init container more': init('j', sized('j')),
      'an init container less': init('i', { $patch: 'delete' }),
      'a container more, and no limits': { spec: { containers: [sized('e'), { name: 'c', resources: { limits: null } }] } },
      'the resources of the pod': { spec: { resources: SMALL } },
      labels: { metadata: { labels: { a: 'b' } } },
    }, (one) => [generation(one), one.metadata.labels, one.spec.containers[0].image], 'strategic')
    const [c, d] = stored.spec.containers
    await edits(t, `${path}/a/resize`, { reordered: { spec: { containers: [d, c] } }, renamed: { spec: { containers: [{ ...c, name: 'e', resources: {} }, d] } } })
  },

  async 'a scale of a custom object without replicas is written by PUT and patch'(t) {
    const path = await install(t, object({ n: { ...integer, maximum: 5 } }), SCALED)
    await t.given(path, widget(t, 'a', {}))
    note(t, 'put nothing', await t.put(`${path}/a/scale${DRY}`, scale(), QUIET), SPEC.pick)
    await edits(t, `${path}/a/scale`, { zero: { spec: { replicas: 0 } }, null: { spec: { replicas: null } }, six: { spec: { replicas: 6 } }, uid: { metadata: { uid: 'other' }, spec: { replicas: 1 } } }, SPEC.pick)
    await edits(t, `${path}/a/scale`, { replace: [{ op: 'replace', path: '/spec/replicas', value: 1 }] }, SPEC.pick, 'json')
    note(t, 'put negative', await t.put(`${path}/a/scale${DRY}`, scale({ spec: { replicas: -1 } }), QUIET))
    await t.patch(`${path}/a/scale`, 'merge', { spec: { replicas: 0 } }, SPEC)
    await t.get(`${path}/a`, FIELDS)
  },

  async 'a null that an apply leaves behind is reported with the other faults'(t) {
    const path = await install(t, ruled(object({ part: object({ a: string }), n: { ...integer, maximum: 5 } }, { required: ['n'] }), 'self.n > 0'), { subresources: { status: {} } })
    for (const spec of [{ part: null, n: 6 }, { n: null }, { part: { a: null }, n: 0 }])
      note(t, JSON.stringify(spec), await t.patch(`${path}/a${DRY}&fieldManager=m`, 'apply', { ...widget(t, 'a'), spec }, QUIET))
    await t.given(path, widget(t, 'a', { n: 1 }))
    note(t, 'status', await t.patch(`${path}/a/status${DRY}&fieldManager=m`, 'apply', { ...widget(t, 'a'), status: null }, QUIET))
  },

  async 'an eviction of policy/v1beta1 keeps its options, and no other version is taken'(t) {
    const path = await pods(t)
    await t.given(path, pod('a'))
    const evict = (apiVersion, rest) => t.post(`${path}/a/eviction`, named('a', { apiVersion, kind: 'Eviction', ...rest }), QUIET)
    note(t, 'dry', await evict('policy/v1beta1', { deleteOptions: { dryRun: ['All'] } }))
    note(t, 'uid', await evict('policy/v1beta1', { deleteOptions: { preconditions: { uid: 'other' } } }))
    for (const apiVersion of ['policy/v2', 'v1', 'apps/v1']) note(t, apiVersion, await evict(apiVersion))
    await t.get(`${path}/a`, CODE)
    await t.given(apps(t, 'deployments'), workload('a'))
    for (const apiVersion of ['apps/v1beta2', 'extensions/v1beta1']) note(t, apiVersion, await t.put(apps(t, 'deployments/a/scale'), scale({ apiVersion }), QUIET))
  },

  async 'each kind gives its creator, and the writer of its status, the fields that Kubernetes does'(t) {
    for (const [kind, sample] of Object.entries({ ...KINDS, ...STORAGE })) {
      const path = collection(t.ns, sample)
      const made = await t.post(path, merged(sample[2], { status: null, metadata: { name: sample[2].metadata?.name ?? t.id } }), QUIET)
      const owners = ({ body }) => body.metadata.managedFields?.filter(({ manager }) => ['parity', 'm'].includes(manager)).map(({ fieldsV1 }) => fieldsV1).sort((a, b) => JSON.stringify(a).length - JSON.stringify(b).length)
      t.see(kind, [made.status, owners(made)])
      if (made.status !== 201) continue
      const one = `${path}/${made.body.metadata.name}`
      const patched = await t.patch(`${one}/status${DRY}&fieldManager=m`, 'merge', { metadata: { labels: { l: 'l' }, annotations: { a: 'a' } }, status: sample[2].status }, QUIET)
      // A controller writes the status of a quota. In the other two, Kubernetes gives owners to fields that were not written.
      if (patched.status === 200 && !['ResourceQuota', 'Node', 'v1 autoscaler'].includes(kind)) t.see(`${kind} status`, patched.body.metadata.managedFields?.find(({ manager }) => manager === 'm')?.fieldsV1 ?? null)
      await t.delete(one, undefined, QUIET)
    }
  },
  async 'the creator of a plain object owns its defaults, and none of its empty parts'(t) {
    const empty = { metadata: { labels: {}, annotations: {}, finalizers: [], ownerReferences: [] } }
    const bare = container({ args: [], env: [], resources: { limits: {} }, securityContext: {}, ports: [{ containerPort: 80 }] })
    const inner = { containers: [bare], volumes: [{ name: 'v', projected: { sources: [] } }, { name: 'w' }], nodeSelector: {}, serviceAccount: 'default', affinity: {} }
    const objects = [
      [await pods(t), pod('a', inner, { status: { phase: 'Running' } })],
      ...['deployments', 'daemonsets', 'statefulsets', 'replicasets'].map((plural) => [apps(t, plural), workload('a', { template: template(inner) })]),
      [apps(t, 'statefulsets'), workload('a', { volumeClaimTemplates: [claim('d')] })],
      [apps(t, 'controllerrevisions'), named('a', { data: { a: 1 } })],
      [core(t, 'replicationcontrollers'), named('a', { spec: { template: template() } })],
      [within(t, 'batch/v1', 'jobs'), job('a')],
      [within(t, 'batch/v1', 'cronjobs'), cronJob('a')],
      [core(t, 'secrets'), named('a', { stringData: { a: 'b' }, data: {} })],
      [core(t, 'configmaps'), named('a', { data: {}, immutable: false })],
      [core(t, 'services'), service('a')],
      [core(t, 'services'), service('a', { type: 'LoadBalancer', clusterIP: '10.96.200.7' })],
      [core(t, 'endpoints'), named('a', { subsets: [] })],
      [core(t, 'persistentvolumeclaims'), claim('a', { dataSource: { kind: 'PersistentVolumeClaim', name: 'b' } })],
      [core(t, 'resourcequotas'), named('a', { spec: { hard: {} } })],
      [core(t, 'limitranges'), named('a', { spec: { limits: [{ type: 'Container', max: { cpu: '1' } }] } })],
      [core(t, 'events'), named('a', { involvedObject: { namespace: t.ns }, reason: 'A' })],
      [within(t, 'events.k8s.io/v1', 'events'), named('a', { regarding: { namespace: t.ns }, reason: 'A', action: 'B', type: 'Normal', eventTime: '2020-01-02T03:04:05.000000Z', reportingController: 'example.com/a', reportingInstance: 'a' })],
      [within(t, 'coordination.k8s.io/v1', 'leases'), named('a', { spec: { strategy: 'OldestEmulationVersion' } })],
      [within(t, 'policy/v1', 'poddisruptionbudgets'), named('a', { spec: { selector: {}, minAvailable: 0 } })],
      [within(t, 'networking.k8s.io/v1', 'networkpolicies'), named('a', { spec: { ingress: [], egress: [{}] } })],
      [within(t, 'discovery.k8s.io/v1', 'endpointslices'), named('a', { addressType: 'IPv4' })],
      [within(t, 'resource.k8s.io/v1', 'resourceclaims'), named('a', { spec: { devices: { requests: [] } } })],
      [within(t, 'autoscaling/v2', 'horizontalpodautoscalers'), named('a', { spec: { ...TARGET, behavior: {} } })],
      [rbac(t, 'rolebindings'), named('a', { subjects: [{ kind: 'User', name: 'a' }], roleRef: { kind: 'Role', name: 'a' } })],
      ['/api/v1/namespaces', named(`${t.id}-a`, { spec: { finalizers: [] } })],
      ['/api/v1/nodes', named(t.id, { spec: { podCIDR: '10.1.0.0/24' }, status: { capacity: { cpu: '1' } } })],
      ['/apis/scheduling.k8s.io/v1/priorityclasses', named(t.id, { value: 0 })],
      ['/apis/storage.k8s.io/v1/csidrivers', named(t.id, { spec: {} })],
      [`${RBAC}/clusterroles`, named(t.id, { aggregationRule: { clusterRoleSelectors: [{ matchLabels: { a: t.id } }] }, rules: [] })],
      [`${ADMISSION}/validatingwebhookconfigurations`, named(t.id, { webhooks: [webhook(t)] })],
      [CRDS, crd(t)],
    ]
    for (const [path, one] of objects) note(t, path, await t.post(path + DRY, merged(one, empty), QUIET), ({ metadata }) => metadata.managedFields?.map(({ fieldsV1 }) => fieldsV1))
  },
  async 'a scale shows what a custom object held before it had one'(t) {
    const path = await install(t, anything)
    await t.given(path, widget(t, 'negative', { n: -1 }))
    await t.given(path, widget(t, 'good', { n: 1 }))
    await amend(t, crdPath(t), { spec: { versions: [version(anything, SCALED)] } })
    await t.until(`${path}/good/scale`, is(200))
    note(t, 'negative', await t.get(`${path}/negative/scale`, QUIET), SPEC.pick)
    await edits(t, `${path}/negative/scale`, { mended: { spec: { replicas: 2 } } }, SPEC.pick)
    await edits(t, `${path}/good/scale`, { name: { metadata: { name: 'other' } }, version: { metadata: { resourceVersion: '1' } }, status: { status: { replicas: -1 } }, large: { spec: { replicas: 2 ** 31 } }, 'no spec': { spec: null } }, SPEC.pick)
  },
  async 'the status of a custom object or a CRD owns no metadata'(t) {
    const path = await install(t, anything, SCALED)
    await t.given(path, widget(t, 'a', {}))
    const pick = ({ metadata }) => [metadata.labels, metadata.managedFields.find(({ manager }) => manager === 'm')?.fieldsV1]
    for (const [one, status] of [[`${path}/a`, { n: 1 }], [crdPath(t), {}]]) await t.patch(`${one}/status${DRY}&fieldManager=m`, 'merge', { metadata: { labels: { a: 'b' } }, status }, { pick })
  },
  async 'an applied signing request owns its labels alone'(t) {
    await t.patch(`${CSRS}/${t.id}${DRY}&fieldManager=m`, 'apply', named(t.id, { apiVersion: 'certificates.k8s.io/v1', kind: 'CertificateSigningRequest', metadata: { labels: { a: 'b' } }, ...signingRequest() }), FIELDS)
  },
  async 'an empty list that is always printed has an owner'(t) {
    await t.post(rbac(t, 'roles'), named('a', { rules: [] }), { managedFields: true })
    await t.put(`${rbac(t, 'roles')}/a?fieldManager=m`, named('a', { rules: [] }), { managedFields: true })
    await t.patch(`${rbac(t, 'roles')}/a?fieldManager=n`, 'merge', { rules: [] }, FIELDS)
    await t.post(within(t, 'discovery.k8s.io/v1', 'endpointslices'), named('a', { addressType: 'IPv4', endpoints: [], ports: [] }), { managedFields: true })
    await t.put(within(t, 'discovery.k8s.io/v1', 'endpointslices/a'), named('a', { addressType: 'IPv4', endpoints: [], ports: [] }), { pick: generation })
    await t.post(core(t, 'limitranges') + DRY, named('a', { spec: { limits: [] } }), FIELDS)
    await t.post(`/apis/storage.k8s.io/v1/csinodes${DRY}`, named(t.id, { spec: { drivers: [] } }), FIELDS)
    await t.post(rbac(t, 'rolebindings') + DRY, named('a', { subjects: [], roleRef: { kind: 'Role', name: 'a' } }), FIELDS)
  },
  async 'a v1 autoscaler gets its default CPU target only without other metrics'(t) {
    const path = within(t, 'autoscaling/v1', 'horizontalpodautoscalers')
    const annotations = { 'autoscaling.alpha.kubernetes.io/metrics': JSON.stringify([{ type: 'Pods', pods: { metricName: 'm', targetAverageValue: '1' } }]) }
    await t.post(path + DRY, named('a', { metadata: { annotations }, spec: TARGET }), FIELDS)
    await t.patch(`${path}/a?fieldManager=m`, 'apply', named('a', { apiVersion: 'autoscaling/v1', kind: 'HorizontalPodAutoscaler', spec: TARGET }), FIELDS)
    await t.post(within(t, 'autoscaling/v2', 'horizontalpodautoscalers') + DRY, named('b', { spec: TARGET }), FIELDS)
  },
  async 'an update that adds an item without its key loses the managers'(t) {
    const path = core(t, 'serviceaccounts')
    await t.given(path, named('a', { metadata: { labels: { a: 'b' } } }))
    await t.patch(`${path}/a?fieldManager=m`, 'merge', { metadata: { labels: { c: 'd' } }, secrets: [{ namespace: 'x' }] }, FIELDS)
    await t.patch(`${path}/a?fieldManager=m`, 'merge', { secrets: [{ name: 'x' }] }, FIELDS)
    await t.post(core(t, 'podtemplates'), named('a', { template: { spec: { containers: [container()], imagePullSecrets: [{}] } } }), FIELDS)
  },

  async 'every address that is not in standard form earns a warning'(t) {
    const path = await pods(t)
    await t.given(path, pod('a'))
    await edits(t, `${path}/a/status`, {
      host: { status: { hostIP: '01.2.3.4' } },
      hosts: { status: { hostIP: '01.2.3.4', hostIPs: [{ ip: '01.2.3.4' }] } },
      mapped: { status: { podIPs: [{ ip: '::ffff:1.2.3.4' }] } },
      both: { status: { podIPs: [{ ip: '01.2.3.4' }, { ip: '2001:db8:0:0::1' }] } },
      standard: { status: { podIP: '1.2.3.4' } },
    })
    note(t, 'spec', await t.post(path + DRY, pod('b', { hostAliases: [{ ip: '01.2.3.4', hostnames: ['a'] }], dnsConfig: { nameservers: ['2001:DB8::1'] } }), QUIET))
    note(t, 'node', await t.post(`/api/v1/nodes${DRY}`, named(t.id, { spec: { podCIDRs: ['010.1.0.0/24'] } }), QUIET))
    note(t, 'service', await t.post(core(t, 'services') + DRY, service('a', { externalIPs: ['01.2.3.4'] }), QUIET))
    note(t, 'endpoints', await t.post(core(t, 'endpoints') + DRY, named('a', { subsets: [{ addresses: [{ ip: '01.2.3.4' }] }] }), QUIET))
    note(t, 'slice', await t.post(within(t, 'discovery.k8s.io/v1', 'endpointslices') + DRY, named('a', { addressType: 'IPv4', endpoints: [{ addresses: ['01.2.3.4'] }] }), QUIET))
  },
}
