import { configMap, configMaps, container, deployment, deployments, inPod, query, quiet, secret, secrets, TABLE } from './_core.mjs'
import { amend, core, crd, crdPath, establish, eventually, install, outcome, version, widget, widgets } from './_ext.mjs'

const apply = (t, path, fieldManager, object, { force, ...options } = {}) =>
  t.patch(query(path, { fieldManager, ...(force && { force }) }), 'apply', object, options)
const edit = (t, path, fieldManager, patch, options) => t.patch(query(path, { fieldManager }), 'merge', patch, options)

// Entries are stored in order of their times, to the second, so they are sorted before they are noted.
const entryKey = ({ manager, operation, apiVersion, subresource = '' }) => `${manager} ${operation} ${apiVersion} ${subresource}`
const entries = ({ metadata }) => metadata.managedFields?.toSorted((a, b) => (entryKey(a) < entryKey(b) ? -1 : 1))
const owning = (pick = () => {}) => ({ managedFields: true, pick: (object) => ({ value: pick(object), entries: entries(object) }) })
const owners = owning()
const withData = owning(({ data }) => data)
const withSpec = owning(({ spec }) => spec)
const withPod = owning(({ spec }) => spec.template.spec.containers.map(({ name, env, ports }) => ({ name, env, ports })))
const forced = { ...withSpec, force: true }

const text = { type: 'string' }
const struct = (properties, rest) => ({ type: 'object', properties, ...rest })
const list = (items, type, keys) => ({ type: 'array', items, 'x-kubernetes-list-type': type, 'x-kubernetes-list-map-keys': keys })
const map = { type: 'object', additionalProperties: text }
const ATOMIC = { 'x-kubernetes-map-type': 'atomic' }
const PRESERVE = { 'x-kubernetes-preserve-unknown-fields': true }
const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration'

const mapPath = (t) => `${configMaps(t)}/a`
const workloadPath = (t) => `${deployments(t)}/a`
const partial = (rest) => ({ apiVersion: 'apps/v1', kind: 'Deployment', metadata: { name: 'a' }, ...rest })
const applySpec = (t, manager, spec, options = withSpec) => apply(t, `${widgets(t)}/a`, manager, { ...widget(t, 'a'), spec }, options)
const entry = (manager, fieldsV1, rest) => ({ manager, operation: 'Update', apiVersion: 'v1', fieldsType: 'FieldsV1', fieldsV1, ...rest })
const scale = (replicas) => ({ apiVersion: 'autoscaling/v1', kind: 'Scale', metadata: { name: 'a' }, spec: { replicas } })

async function patches(t, path, type, pick, bodies) {
  for (const body of bodies) {
    const answer = await t.patch(`${path}?dryRun=All`, type, body, quiet)
    t.see(JSON.stringify(body), answer.status === 200 ? { value: pick(answer.body) } : outcome(answer))
  }
}

const podSpec = { containers: [container('main')] }
const replicated = deployment('a').spec
const job = { template: { spec: { ...podSpec, restartPolicy: 'Never' } } }
const storage = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } }
const subjectless = { priorityLevelConfiguration: { name: 'exempt' }, matchingPrecedence: 9999 }
/** Kinds with a status: apiVersion, plural, spec, and whether the kind is cluster-scoped. */
const WITH_STATUS = {
  Pod: ['v1', 'pods', { ...podSpec, automountServiceAccountToken: false }],
  Service: ['v1', 'services', { clusterIP: 'None' }],
  PersistentVolumeClaim: ['v1', 'persistentvolumeclaims', storage],
  ReplicationController: ['v1', 'replicationcontrollers', { template: replicated.template }],
  ResourceQuota: ['v1', 'resourcequotas', {}],
  Node: ['v1', 'nodes', {}, true],
  PersistentVolume: ['v1', 'persistentvolumes', { accessModes: storage.accessModes, capacity: { storage: '1Gi' }, hostPath: { path: '/a' } }, true],
  ReplicaSet: ['apps/v1', 'replicasets', replicated],
  StatefulSet: ['apps/v1', 'statefulsets', replicated],
  DaemonSet: ['apps/v1', 'daemonsets', replicated],
  Job: ['batch/v1', 'jobs', job],
  CronJob: ['batch/v1', 'cronjobs', { schedule: '@daily', jobTemplate: { spec: job } }],
  HorizontalPodAutoscaler: ['autoscaling/v2', 'horizontalpodautoscalers', { maxReplicas: 2, scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'a' } }],
  PodDisruptionBudget: ['policy/v1', 'poddisruptionbudgets', { minAvailable: 1, selector: replicated.selector }],
  Ingress: ['networking.k8s.io/v1', 'ingresses', { defaultBackend: { service: { name: 'a', port: { number: 80 } } } }],
  FlowSchema: ['flowcontrol.apiserver.k8s.io/v1', 'flowschemas', subjectless, true],
}

const statusCases = Object.entries(WITH_STATUS).map(([kind, [apiVersion, plural, spec, isClusterScoped]]) => [
  `${kind}: a create, an apply and an apply to status each own their part`,
  async (t) => {
    const path = `/${apiVersion === 'v1' ? 'api' : 'apis'}/${apiVersion}${isClusterScoped ? '' : `/namespaces/${t.ns}`}/${plural}`
    const object = { apiVersion, kind, metadata: { name: t.id }, spec }
    if (kind === 'Pod') await t.until(core(t, 'serviceaccounts/default'), ({ status }) => status === 200)
    await t.given(`${path}?fieldManager=maker`, object)
    const whole = { ...object, metadata: { name: t.id, labels: { l: '1' }, annotations: { n: '1' } }, status: {} }
    const ours = { managedFields: true, pick: (found) => entries(found).filter(({ manager }) => ['maker', 'one'].includes(manager)) }
    for (const part of ['', '/status']) await t.patch(`${path}/${t.id}${part}?fieldManager=one&dryRun=All`, 'apply', whole, ours)
  },
])

export default {
  ...Object.fromEntries(statusCases),
  async 'a create owns its defaults, but not the empty structs of its kind'(t) {
    await t.post(`${deployments(t)}?fieldManager=maker`, { ...deployment('a'), status: { replicas: 3 } }, owners)
    await t.post(`${secrets(t)}?fieldManager=maker`, secret('a', { stringData: { k: '1' } }), owners)
    await t.post(`${configMaps(t)}?fieldManager=maker&dryRun=All`, { metadata: { generateName: 'a', finalizers: ['a/b'] } }, owners)
    await t.post('/api/v1/namespaces?fieldManager=maker&dryRun=All', { metadata: { name: `${t.id}-x` } }, owners)
    await t.post(`${core(t, 'services')}?fieldManager=maker`, { metadata: { name: 'a' }, spec: { ports: [{ port: 80 }], selector: { a: 'b' } } }, owners)
  },
  async 'an applied stringData is owned under its own name'(t) {
    await apply(t, `${secrets(t)}/a`, 'one', secret('a', { stringData: { k: '1' } }), withData)
    await apply(t, `${secrets(t)}/a`, 'one', secret('a', { stringData: { l: '2' } }), withData)
  },
  async 'an applied null or empty map is owned, and removes nothing of others'(t) {
    await apply(t, mapPath(t), 'one', configMap('a', { a: '1' }), quiet)
    await apply(t, mapPath(t), 'two', configMap('a', null, { creationTimestamp: null, finalizers: [] }), withData)
    await apply(t, mapPath(t), 'two', configMap('a', { b: null }, { labels: {} }), withData)
    await apply(t, mapPath(t), 'one', configMap('a', {}), withData)
  },
  async 'an apply that does not fit the schema is refused with a 500, and one of another kind with a 400'(t) {
    await t.given(configMaps(t), configMap('a'))
    const bodies = [
      { ...configMap('a'), odd: 1 }, configMap('a', { k: 1 }), configMap('a', []), configMap('a', {}, { finalizers: ['a/a', 'a/a'] }),
      configMap('a', {}, { generation: 1.5 }), { ...configMap('a'), binaryData: { a: '!' } }, { ...configMap('a'), metadata: 1 },
      secret('a'), configMap('a', {}, { managedFields: [] }), { apiVersion: 'v1', kind: 'ConfigMap' }, { ...configMap('a'), metadata: null },
      configMap('a', {}, { namespace: 'other' }), [], 'a: [', '',
    ]
    for (const body of bodies) t.see(JSON.stringify(body), outcome(await apply(t, mapPath(t), 'one', body, quiet)))
    t.see('nameless', outcome(await apply(t, `${configMaps(t)}/b`, 'one', { apiVersion: 'v1', kind: 'ConfigMap' }, quiet)))
    t.see('with a uid', outcome(await apply(t, `${configMaps(t)}/b`, 'one', configMap('b', {}, { uid: '1' }), quiet)))
    t.see('with a resourceVersion', outcome(await apply(t, `${configMaps(t)}/b`, 'one', configMap('b', {}, { resourceVersion: '1' }), quiet)))
  },
  async 'a conflict names the subresource and version of an updater, and lists fields by manager'(t) {
    await apply(t, workloadPath(t), 'one', deployment('a', { minReadySeconds: 1, replicas: 2, paused: true }), quiet)
    await edit(t, `${workloadPath(t)}/scale`, 'scaler', { spec: { replicas: 3 } }, quiet)
    const spec = { replicas: 4, minReadySeconds: 2, paused: false, ...inPod({ containers: [{ name: 'main', image: 'b' }] }).spec }
    t.see('said', (await apply(t, workloadPath(t), 'two', partial({ spec }), quiet)).body.message.split('\n'))
    await apply(t, `${workloadPath(t)}/scale`, 'two', scale(5), { prose: true })
  },
  async 'a Scale shows no entries, and writes to it share or take replicas'(t) {
    await t.given(`${deployments(t)}?fieldManager=maker`, deployment('a', { replicas: 2 }))
    const path = `${workloadPath(t)}/scale`
    const replicas = { managedFields: true, pick: (object) => entries(object).map((found) => ({ ...found, fieldsV1: found.fieldsV1['f:spec']?.['f:replicas'] })) }
    await t.get(path, owners)
    await apply(t, path, 'sharer', scale(2), owners)
    await t.get(workloadPath(t), replicas)
    for (const count of [3, 4]) {
      await t.put(`${path}?fieldManager=scaler`, scale(count), owners)
      await t.get(workloadPath(t), replicas)
    }
  },
  async 'a write to the Scale of an object whose replicas nobody owns'(t) {
    await apply(t, workloadPath(t), 'one', deployment('a'), quiet)
    await edit(t, `${workloadPath(t)}/scale`, 'scaler', { spec: { replicas: 3 } }, quiet)
    await t.get(workloadPath(t), owners)
    await apply(t, `${workloadPath(t)}/scale`, 'two', scale(4))
  },
  async 'a write to status owns annotations but not labels, and cannot rewrite the entries'(t) {
    await apply(t, workloadPath(t), 'one', deployment('a'), quiet)
    const metadata = { labels: { l: '1' }, annotations: { n: '1' }, managedFields: [{}] }
    await edit(t, `${workloadPath(t)}/status`, 'one', { metadata, spec: { replicas: 7 }, status: { replicas: 1 } }, owners)
  },
  async 'before-first-apply owns defaults, but not the empty structs of the kind'(t) {
    await t.given(deployments(t), deployment('a'))
    await edit(t, workloadPath(t), 'editor', { metadata: { managedFields: [] } }, owners)
    await edit(t, workloadPath(t), 'editor', { spec: { replicas: 2 } }, owners)
    await apply(t, workloadPath(t), 'one', partial({ spec: { paused: true } }), owners)
  },
  async 'entries that a client sends replace the stored ones, unless one is malformed'(t) {
    await t.given(`${configMaps(t)}?fieldManager=maker`, configMap('a', { a: '1' }))
    const fields = { 'f:data': { '.': {}, 'f:a': { '.': {} }, 'z:later': {} }, 'f:list': { 'k:{"b": 1, "a": "<"}': {} } }
    const attempts = [
      [entry('other', fields)], [entry('other', fields, { apiVersion: 'v9' }), entry('empty', {})], [entry('other', { odd: {} })],
      [entry('other', fields, { operation: 'Odd' })], [entry('other', fields, { fieldsType: undefined })], [{}, {}],
      [entry('x'.repeat(129), fields)], [entry('a\tb', fields)], [entry('twice', fields), entry('twice', { 'f:data': {} })],
    ]
    for (const managedFields of attempts) {
      await t.patch(`${mapPath(t)}?fieldManager=editor&dryRun=All`, 'merge', { metadata: { managedFields }, data: { b: '1' } }, owners)
    }
    await t.post(`${configMaps(t)}?fieldManager=maker`, configMap('b', { a: '1' }, { managedFields: [entry('other', fields)] }), owners)
    await t.post(`${configMaps(t)}?fieldManager=maker`, configMap('c', { a: '1' }, { managedFields: [{}] }), owners)
  },
  async 'beyond ten updaters the oldest become ancient-changes'(t) {
    await t.given(`${configMaps(t)}?fieldManager=m10`, configMap('a', { k10: '1' }))
    for (let i = 11; i < 23; i++) await edit(t, mapPath(t), `m${i}`, { data: { [`k${i}`]: '1' } }, quiet)
    await t.get(mapPath(t), owners)
  },
  async 'an update may repeat a key, whose items are then owned and replaced as one'(t) {
    const env = (...values) => ({ containers: [container('main', { env: values.map(([name, value]) => ({ name, value })) })] })
    await t.post(`${deployments(t)}?fieldManager=maker`, deployment('a', {}, env('A1', 'B1', 'A2')), withPod)
    await apply(t, workloadPath(t), 'one', partial(inPod(env('C1', 'C2'))))
    await apply(t, workloadPath(t), 'one', partial(inPod(env('C1'))), withPod)
    await apply(t, workloadPath(t), 'one', partial(inPod(env('A3'))))
    await apply(t, workloadPath(t), 'one', partial(inPod(env('A3'))), { ...withPod, force: true })
  },
  async 'kubectl still conflicts over a field that changed since the client-side apply'(t) {
    const annotations = { [LAST_APPLIED]: JSON.stringify(configMap('a', { k: '1', l: '1' })) }
    await t.given(`${configMaps(t)}?fieldManager=kubectl-client-side-apply`, configMap('a', { k: '1', l: '1' }, { annotations }))
    await edit(t, mapPath(t), 'editor', { data: { l: '2' } }, quiet)
    await apply(t, mapPath(t), 'kubectl', configMap('a', { k: '3', l: '3' }), { prose: true })
    await apply(t, mapPath(t), 'kubectl', configMap('a', { k: '<3>' }, { annotations: { n: '1' } }), owning(({ metadata }) => metadata.annotations))
  },
  async 'a custom resource is merged by its list and map types'(t) {
    const ports = list(struct({ port: { type: 'integer' }, protocol: { ...text, default: 'TCP' }, name: text }, { required: ['port'] }), 'map', ['protocol', 'port'])
    await install(t, struct({ ports, tags: list(text, 'set'), whole: struct({ a: text, b: text }, ATOMIC), plain: list(text) }))
    await applySpec(t, 'one', { ports: [{ port: 1 }, { port: 2, name: 'b' }], tags: ['<a>', 'b'], whole: { a: '1' }, plain: ['a'] })
    await applySpec(t, 'two', { ports: [{ port: 2, name: 'c' }], whole: { b: '1' }, plain: ['b'] })
    await applySpec(t, 'two', { ports: [{ port: 3 }, { port: 2, name: 'c' }, { port: 1 }], tags: ['c', '<a>'], whole: { b: '1' } }, forced)
    await applySpec(t, 'one', { tags: ['d'] })
    await applySpec(t, 'one', { odd: 1 })
  },
  async 'schemaless objects are owned key by key, and their lists whole'(t) {
    await install(t, struct({ inner: { type: 'object', 'x-kubernetes-embedded-resource': true, ...PRESERVE } }, PRESERVE))
    await applySpec(t, 'one', { a: { b: { c: 1 }, list: [{ name: 'x' }] }, inner: configMap('x', { k: '1' }, { labels: { l: '1' } }) })
    await applySpec(t, 'two', { a: { b: 'scalar' } })
    await applySpec(t, 'two', { a: { b: 'scalar', d: null } }, forced)
    await t.post(`${widgets(t)}?fieldManager=maker`, widget(t, 'b', { a: { b: [1] } }, { status: { c: 1 } }), owners)
  },
  async 'an apply that leaves null in a field of a custom resource is Invalid unless it has a default'(t) {
    await install(t, struct({ map, name: text, mode: { ...text, default: 'auto' } }))
    await applySpec(t, 'one', { map: { a: '1' }, mode: null })
    await applySpec(t, 'one', { map: { a: '1' }, name: null })
    await applySpec(t, 'one', { map: {}, name: 'a' })
    await applySpec(t, 'one', { name: 'a' })
  },
  async 'a set of objects cannot be applied'(t) {
    await install(t, struct({ set: list(struct({ a: text }, ATOMIC), 'set'), name: text }))
    await applySpec(t, 'one', { set: [{ a: '1' }] })
  },
  async 'the status and scale of a custom resource have their own entries'(t) {
    const subresources = { status: {}, scale: { specReplicasPath: '.spec.size', statusReplicasPath: '.status.size' } }
    await install(t, struct({ size: { type: 'integer' } }), { subresources })
    await apply(t, `${widgets(t)}/a`, 'one', widget(t, 'a', { size: 1 }, { status: { size: 9 } }), owners)
    await apply(t, `${widgets(t)}/a/status`, 'one', widget(t, 'a', { size: 9 }, { metadata: { labels: { l: '1' } }, status: { size: 1 } }), owners)
    await edit(t, `${widgets(t)}/a/scale`, 'scaler', { spec: { replicas: 2 } }, owners)
    await t.get(`${widgets(t)}/a`, withSpec)
  },
  async 'an applier is one manager in all versions, and an updater one in each'(t) {
    await establish(t, crd(t, [version(map), version(map, { name: 'v2' })]))
    const path = `${widgets(t, 'v2')}/a`
    const second = (spec) => ({ ...widget(t, 'a', spec), apiVersion: widget(t, 'a').apiVersion.replace(/1$/, '2') })
    await applySpec(t, 'one', { a: '1', b: '1' }, quiet)
    await edit(t, `${widgets(t)}/a`, 'editor', { spec: { c: '1' } }, quiet)
    await edit(t, path, 'editor', { spec: { d: '1' } }, withSpec)
    await apply(t, path, 'one', second({ a: '1', c: '2' }), { prose: true })
    await apply(t, path, 'one', second({ a: '2' }), withSpec)
  },
  async 'an owner in a version that is no longer served keeps its fields'(t) {
    await establish(t, crd(t, [version(map), version(map, { name: 'v2' })]))
    const second = { ...widget(t, 'a', { a: '1' }), apiVersion: widget(t, 'a').apiVersion.replace(/1$/, '2') }
    await apply(t, `${widgets(t, 'v2')}/a`, 'one', second, quiet)
    await amend(t, crdPath(t), { spec: { versions: [version(map), version(map, { name: 'v2', served: false })] } })
    await t.until(widgets(t, 'v2'), ({ status }) => status === 404)
    await applySpec(t, 'two', { a: '2' })
    await applySpec(t, 'one', { b: '1' })
  },
  async 'whoever owned part of a map owns all of it once it becomes atomic'(t) {
    await install(t, struct({ map, name: text }))
    await applySpec(t, 'one', { map: { a: '1' } }, quiet)
    await amend(t, crdPath(t), { spec: { versions: [version(struct({ map: { ...map, ...ATOMIC }, name: text }))] } })
    await eventually(() => t.patch(`${widgets(t)}/a?fieldManager=two&dryRun=All`, 'apply', widget(t, 'a', { map: { b: '1' } }), quiet), ({ status }) => status === 409)
    await applySpec(t, 'two', { name: 'a' })
  },
  async 'a JSON patch takes negative indexes, and reads an absent key as null'(t) {
    await t.given(configMaps(t), configMap('a', { a: '1' }, { finalizers: ['a/a', 'a/b'] }))
    const at = (op, index) => [{ op, path: `/metadata/finalizers/${index}`, value: 'a/z' }]
    await patches(t, mapPath(t), 'json', ({ data, metadata }) => [data, metadata.finalizers], [
      ...['-1', '-3', '2', '01', '-'].flatMap((index) => ['add', 'remove', 'replace'].map((op) => at(op, index))),
      null, [null], [1], [{ op: 'add', path: '/data/b' }], [{ op: 'replace', path: '/data/b', value: '1' }], [{ op: 'test', path: '/data/b', value: null }],
      [{ op: 'copy', from: '/data/z', path: '/data/y' }], [{ op: 'move', from: '/data', path: '/data/y' }],
      ...['add', 'replace'].map((op) => [{ op, path: '', value: configMap('a') }]),
    ])
  },
  async 'malformed directives of a strategic merge patch are refused'(t) {
    await t.given(configMaps(t), configMap('a', { a: '1' }, { finalizers: ['a/a', 'a/b', 'a/c'] }))
    const inMetadata = [
      { labels: { $patch: 'replace', a: 'b' } }, { finalizers: [1] }, { finalizers: ['a/z', 'a/c', 'a/a', 'a/z'] }, { $setElementOrder: [] },
      { '$setElementOrder/finalizers': 'a' }, { '$setElementOrder/finalizers': ['a/c', 'a/a'] }, { '$setElementOrder/finalizers': ['a/c'], finalizers: ['a/z'] },
      { $deleteFromPrimitiveList: [] }, { '$deleteFromPrimitiveList/finalizers': null },
    ]
    await patches(t, mapPath(t), 'strategic', ({ data, metadata }) => [data, metadata.finalizers, metadata.labels], [
      null, { $patch: 'delete' }, { data: { $patch: 'merge' } }, { data: { $patch: 'delete' } }, { data: { $retainKeys: ['a'], b: '1' } }, { data: [] },
      ...inMetadata.map((metadata) => ({ metadata })),
    ])
  },
  async 'a merge patch drops null fields inside lists'(t) {
    await t.given(await install(t, struct({}, PRESERVE)), widget(t, 'a', { list: [1], map: { a: 1 } }))
    const value = [null, { a: null, b: 1 }]
    await patches(t, `${widgets(t)}/a`, 'merge', ({ spec }) => spec, [{ spec: { list: value } }, { spec: { fresh: value } }, { spec: { map: value } }, null, []])
  },
  async 'a printer column shows the first match of its JSONPath'(t) {
    const paths = [
      '.spec.n[-1]', '.spec.n[1:]', '.spec.n[9]', '.spec.n[2,0]', '.spec.n[0,9]', '.spec.n[?(@>1)]', '.spec.n[*]', '.spec.n', '.spec.one.*', '.spec..deep',
      ".spec['a\\.b']", ".spec['a.b']", '.spec.a\\.b', '.spec.c[?(@.type=="B")].is', ".spec.c[?(@.type != 'A')].is", '.spec.c[?(@.why)].is',
      '.spec.c[?(@.is==true)].type', '.spec.c[?(@.type==1)].is', '.spec.one[0]', '.spec.c[*].why', '.spec.c.type', '.spec.one.', '.',
    ]
    const additionalPrinterColumns = paths.map((jsonPath, i) => ({ name: `c${i}`, type: 'string', jsonPath }))
    const spec = { n: [1, 2, 3], one: { only: { deep: 'x' } }, 'a.b': 'dotted', c: [{ type: 'A', is: false }, { type: 'B', is: true, why: 'so' }] }
    await t.given(await install(t, struct({}, PRESERVE), { additionalPrinterColumns }), widget(t, 'a', spec))
    await t.get(widgets(t), { accept: TABLE, pick: ({ rows }) => Object.fromEntries(paths.map((path, i) => [path, rows[0].cells[i + 1]])) })
  },
}
