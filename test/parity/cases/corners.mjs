// Rarer patches, discovery documents, and the generic verbs on custom resources.
import { container, deployment, METADATA, METADATA_LIST, TABLE } from './_core.mjs'
import { anything, apps, CODE, CONTENT, core, DRY, HOLD, install, LIFE, named, NAMES, QUIET, RBAC, RELEASE, rule, widget } from './_ext.mjs'

const AGGREGATED = 'application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList'
const OF_A_CASE = /p[b-z]{9}\b|gateway|metrics/
const inPod = (spec) => ({ spec: { template: { spec } } })

export default {
  async 'rarer JSON patches'(t) {
    await t.given(core(t, 'configmaps'), named('a', { data: { k: 'v' }, metadata: { finalizers: ['a/a', 'a/b'] } }))
    const list = '/metadata/finalizers'
    for (const operation of [
      { op: 'replace', path: '/data/missing', value: 'v' }, { op: 'add', path: '/data/k' }, { op: 'add', path: '/data/k', value: null }, { op: 'test', path: '/data/missing', value: null }, { op: 'test', path: '/data', value: { k: 'v' } },
      { op: 'remove', path: `${list}/-1` }, { op: 'remove', path: `${list}/-` }, { op: 'remove', path: `${list}/2` }, { op: 'add', path: `${list}/2`, value: 'a/c' }, { op: 'add', path: `${list}/3`, value: 'a/c' }, { op: 'remove', path: `${list}/01` },
      { op: 'move', from: '/data', path: '/data/x' }, { op: 'copy', from: '/data/missing', path: '/data/x' }, { op: 'add', path: 'data', value: {} }, { op: 'remove', path: '/metadata' },
      { op: 'replace', path: '/metadata/resourceVersion', value: '1' }, { op: 'add', path: '/unknown', value: 1 }, { path: '/data' }, { op: 'remove' },
    ]) await t.patch(core(t, 'configmaps/a') + DRY, 'json', [operation], { pick: ({ data, metadata }) => [data, metadata.finalizers] })
    await t.patch(core(t, 'configmaps/a'), 'json', Array(10_001).fill({ op: 'test', path: '/data/k', value: 'v' }))
  },
  async 'rarer strategic merge patches'(t) {
    await t.given(apps(t, 'deployments'), deployment('a', {}, { containers: [container('a', { ports: [{ containerPort: 1 }] }), container('b')], nodeSelector: { a: 'b' }, volumes: [{ name: 'v', emptyDir: {} }] }))
    const pick = ({ spec }) => [spec.strategy, spec.template.spec.nodeSelector, spec.template.spec.volumes, spec.template.spec.containers.map(({ name, image, ports }) => [name, image, ports])]
    for (const patch of [
      inPod({ containers: [] }), inPod({ containers: null }), inPod({ containers: {} }), inPod({ containers: ['a'] }), inPod({ nodeSelector: { $patch: 'delete' } }), inPod({ nodeSelector: { $patch: 'merge' } }),
      inPod({ containers: [{ name: 'a', image: 'x' }, { name: 'a', image: 'y' }] }), inPod({ containers: [{ name: 'a', ports: [{ containerPort: 1, protocol: 'UDP' }] }] }), inPod({ containers: [{ name: 'a', $patch: 'delete' }, container('a')] }),
      inPod({ '$setElementOrder/containers': [{ name: 'b' }], containers: [container('c')] }), inPod({ volumes: [{ name: 'v', configMap: { name: 'c' } }] }), { spec: { strategy: { type: 'Recreate' } } },
      { spec: { strategy: { $retainKeys: ['type'], rollingUpdate: {} } } }, { $patch: 'delete' }, { $patch: 'replace' }, { spec: { unknown: [{ a: 1 }] } },
    ]) await t.patch(apps(t, 'deployments/a') + DRY, 'strategic', patch, { pick })
  },
  async 'discovery under other Accept headers'(t) {
    for (const accept of [AGGREGATED.replace('v=v2', 'v=v2beta1'), `${AGGREGATED.replace('v=v2', 'v=v2beta1')},application/json`, `application/json,${AGGREGATED}`, `${AGGREGATED};q=0.1,application/json`, TABLE]) {
      for (const path of ['/api', '/apis', '/apis/apps/v1']) await t.get(path, { accept, pick: ({ kind }) => kind })
    }
    await t.get('/apis/apps/v1', { accept: `${AGGREGATED},application/json`, pick: ({ kind }) => kind })
    await t.get('/apis/autoscaling')
    await t.get('/version', { pick: (version) => Object.keys(version).sort() })
  },
  async 'the order of groups, and every resource of each'(t) {
    const { body } = await t.get('/apis', QUIET)
    const groups = body.groups.filter(({ name }) => !name.includes('.') || (name.endsWith('.k8s.io') && !OF_A_CASE.test(name)))
    t.see('groups', groups)
    for (const path of ['/api/v1', ...groups.flatMap(({ versions }) => versions.map(({ groupVersion }) => `/apis/${groupVersion}`))]) {
      await t.get(path, { pick: ({ resources }) => Object.fromEntries(resources.map(({ name, storageVersionHash, ...rest }) => [name, rest])) })
    }
  },
  async 'the generic verbs on a custom resource'(t) {
    const path = await install(t, anything, { subresources: { status: {} } })
    const a = await t.given(path, widget(t, 'a', {}, { metadata: { finalizers: [HOLD] } }))
    await t.given(path, widget(t, 'b', {}))
    const stream = await t.watch(`${path}?watch=true&fieldSelector=metadata.name%3Da&resourceVersion=${a.metadata.resourceVersion}`, { accept: METADATA })
    await t.patch(`${path}/a`, 'merge', { metadata: { resourceVersion: null } })
    await t.patch(`${path}/a${DRY}&fieldManager=m`, 'apply', widget(t, 'a', { n: 1 }), CONTENT)
    await t.patch(`${path}/a/status${DRY}&fieldManager=m`, 'apply', widget(t, 'a', undefined, { status: { n: 1 } }), CONTENT)
    await t.patch(`${path}/a${DRY}&fieldManager=m`, 'apply', widget(t, 'a', { n: 1 }, { metadata: { resourceVersion: '' } }), CONTENT)
    await t.patch(`${path}/a${DRY}&fieldManager=m`, 'apply', widget(t, 'a', { n: 1 }, { metadata: { resourceVersion: '1' } }), CONTENT)
    await t.get(`${path}?limit=1`, { pick: ({ metadata }) => [Boolean(metadata.continue), metadata.remainingItemCount] })
    await t.get(`${path}?labelSelector=none`, { accept: METADATA_LIST })
    await t.get(`${path}?labelSelector=none`, { accept: TABLE })
    await t.get(`${path}/a/other`)
    await t.post(`${path}/a/status`, widget(t, 'a', {}), CODE)
    await t.get(`${path}/a/scale`)
    await t.delete(`${path}/a/status`)
    await t.delete(`${path}/b`, { preconditions: { uid: 'u' } })
    await t.delete(`${path}/b`, { propagationPolicy: 'Orphan', dryRun: ['All'] }, LIFE)
    await t.delete(`${path}/a`)
    await t.delete(path)
    await t.patch(`${path}/a`, 'merge', RELEASE)
    await stream.take(2)
  },
  async 'a watch of a namespace follows it to its end'(t) {
    const { body } = await t.get(`/api/v1/namespaces/${t.ns}`, QUIET)
    const stream = await t.watch(`/api/v1/namespaces?watch=true&fieldSelector=metadata.name%3D${t.ns}&resourceVersion=${body.metadata.resourceVersion}`)
    await t.delete(`/api/v1/namespaces/${t.ns}`, undefined, CODE)
    await stream.take(3, { prose: true })
  },
  async 'an aggregated role drops rules of its own and repeats none'(t) {
    const labels = { [t.id]: 'a' }
    await t.given(`${RBAC}/clusterroles`, named(`${t.id}-b`, { metadata: { labels }, rules: [rule('get', 'pods'), rule('get', 'secrets')] }))
    await t.given(`${RBAC}/clusterroles`, named(`${t.id}-a`, { metadata: { labels }, rules: [rule('list', 'pods'), rule('get', 'pods')] }))
    for (const [name, matchLabels] of [['all', labels], ['none', { [t.id]: 'b' }]]) {
      await t.given(`${RBAC}/clusterroles`, named(`${t.id}-${name}`, { aggregationRule: { clusterRoleSelectors: [{ matchLabels }] }, rules: [rule('get', 'nodes')] }))
    }
    await t.until(`${RBAC}/clusterroles/${t.id}-all`, ({ body }) => body.rules.length > 2)
    await t.get(`${RBAC}/clusterroles/${t.id}-all`, CONTENT)
  },
  async 'what a new server holds'(t) {
    for (const name of ['default', 'kube-system', 'kube-public', 'kube-node-lease']) await t.get(`/api/v1/namespaces/${name}`, CONTENT)
    await t.get('/api/v1/namespaces/kube-public/serviceaccounts', NAMES)
    await t.get(`${RBAC}/clusterroles/cluster-admin`)
    await t.get(`${RBAC}/clusterrolebindings/system:basic-user`)
  },
}
