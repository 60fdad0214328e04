// The edges of deleting: options, grace, collections, dependents and namespaces.
import { METADATA_LIST } from './_core.mjs'
import {
  amend, apps, CODE, collected, condition, core, DRY, gone, HOLD, is, job, LIFE, named, NAMES, owned, pod, pods, QUIET, RBAC, rbac, ref, RELEASE, service, settle, template, within, workload,
} from './_ext.mjs'

const HELD = { metadata: { finalizers: [HOLD] } }
const namespace = (t) => `/api/v1/namespaces/${t.ns}`
const marks = ({ kind, metadata: { deletionTimestamp, deletionGracePeriodSeconds, finalizers, generation }, details }) => ({ kind, deletionTimestamp, deletionGracePeriodSeconds, finalizers, generation, details })
const MARKS = { pick: marks }
const event = { pick: ({ type, object }) => ({ type, ...marks(object) }) }
const watchAfter = (t, path, { metadata }) => t.watch(`${path}?watch=true&resourceVersion=${metadata.resourceVersion}`)

export default {
  async 'what each option does to a dry run of a delete'(t) {
    const path = core(t, 'configmaps')
    await t.given(path, named('a'))
    await t.given(path, named('held', HELD))
    for (const name of ['a', 'held']) {
      for (const options of [{ orphanDependents: true }, { orphanDependents: false }, { orphanDependents: true, propagationPolicy: 'Orphan' }, { gracePeriodSeconds: 30 }, { gracePeriodSeconds: -1 },
        { propagationPolicy: '' }, { propagationPolicy: 'Foreground' }, { preconditions: {} }, { preconditions: { uid: '' } }, { preconditions: { resourceVersion: '' } }, { unknown: 1 }, { kind: 'DeleteOptions', apiVersion: 'meta.k8s.io/v1' },
        { kind: 'DeleteOptions', apiVersion: 'apps/v1' }, { dryRun: ['x'] }, { ignoreStoreReadErrorWithClusterBreakingPotential: true },
      ]) await t.delete(`${path}/${name}`, { dryRun: ['All'], ...options }, MARKS)
    }
    for (const options of ['gracePeriodSeconds=x', 'gracePeriodSeconds=', 'orphanDependents=true', 'propagationPolicy=', 'propagationPolicy=orphan', 'uid=u', 'resourceVersion=1']) await t.delete(`${path}/a${DRY}&${options}`, undefined, MARKS)
    await t.delete(`${path}/a`, 'dryRun: [All]', { type: 'application/yaml', ...MARKS })
    await t.delete(`${path}/a`, 'x', { type: 'text/plain' })
    await t.delete(`${path}/a${DRY}`, {}, MARKS)
    await t.get(path, NAMES)
  },
  async 'a later delete changes the policy of a marked object'(t) {
    const path = apps(t, 'deployments')
    await t.given(path, { ...workload('a'), ...named('a', HELD) })
    await t.delete(`${path}/a`, undefined, MARKS)
    for (const propagationPolicy of ['Orphan', 'Foreground', 'Background']) await t.delete(`${path}/a`, { propagationPolicy, dryRun: ['All'] }, MARKS)
    for (const metadata of [{ deletionTimestamp: null }, { deletionGracePeriodSeconds: 5 }, { deletionGracePeriodSeconds: null }]) await t.patch(`${path}/a`, 'merge', { metadata }, MARKS)
    await t.post(path, workload('a'))
    await t.patch(`${path}/a/scale`, 'merge', { spec: { replicas: 3 } }, CODE)
    await t.patch(`${path}/a${DRY}`, 'merge', RELEASE, MARKS)
    await t.patch(`${path}/a`, 'merge', { ...RELEASE, spec: { replicas: -1 } })
    await t.patch(`${path}/a`, 'merge', { ...RELEASE, spec: { replicas: 4 } }, { pick: (object) => [marks(object), object.spec.replicas] })
    await t.get(`${path}/a`)
  },
  async 'a finalizer of the collector that was set beforehand decides, unless the delete says otherwise'(t) {
    const path = core(t, 'secrets')
    for (const finalizer of ['orphan', 'foregroundDeletion']) {
      const name = finalizer.toLowerCase()
      await t.given(path, named(name, { metadata: { finalizers: [finalizer] } }))
      for (const propagationPolicy of [undefined, 'Orphan', 'Foreground']) await t.delete(`${path}/${name}`, { propagationPolicy, dryRun: ['All'] }, MARKS)
      const stream = await watchAfter(t, path, (await t.get(path, QUIET)).body)
      await t.delete(`${path}/${name}`, { propagationPolicy: 'Background' }, MARKS)
      await stream.take(1, event)
    }
  },
  async 'the grace of a bound pod can only be shortened'(t) {
    const path = await pods(t)
    const stream = await watchAfter(t, path, await t.given(path, pod('a', { nodeName: 'n' })))
    for (const gracePeriodSeconds of [undefined, 60, 20, undefined, -5, 0]) await t.delete(`${path}/a`, { gracePeriodSeconds }, MARKS)
    await stream.take(5, event)
    await t.given(path, pod('b', { nodeName: 'n' }, HELD))
    await t.delete(`${path}/b${DRY}&gracePeriodSeconds=100`, undefined, MARKS)
    await t.delete(`${path}/b`, undefined, MARKS)
    await t.delete(`${path}/b`, { propagationPolicy: 'Orphan', dryRun: ['All'] }, MARKS)
    await t.patch(`${path}/b`, 'merge', RELEASE, MARKS)
    await t.get(`${path}/b`, MARKS)
    await t.delete(`${path}/b?gracePeriodSeconds=0`, undefined, MARKS)
  },
  async 'deleting a collection of pods gives each its grace'(t) {
    const path = await pods(t)
    await t.given(path, pod('bound', { nodeName: 'n' }))
    const stream = await watchAfter(t, path, await t.given(path, pod('free')))
    const all = { pick: ({ items }) => items.map(marks) }
    await t.delete(path, { gracePeriodSeconds: 50 }, all)
    await t.get(path, all)
    await stream.take(3, event)
    await t.delete(path, { gracePeriodSeconds: 0 }, all)
  },
  async 'the options of deleting a collection'(t) {
    const path = core(t, 'configmaps')
    for (const name of 'abcd') await t.given(path, named(name))
    const listed = { pick: ({ kind, items, metadata }) => [kind, items.map((item) => item.metadata.name), metadata.continue !== undefined, metadata.remainingItemCount] }
    for (const options of ['', 'limit=2', 'fieldSelector=metadata.name%3Db', 'fieldSelector=a%3Db', 'labelSelector=%21%21', 'labelSelector=none', 'resourceVersionMatch=Exact', 'propagationPolicy=x', 'watch=true']) {
      await t.delete(`${path}${DRY}&${options}`, undefined, listed)
    }
    await t.delete(path, { dryRun: ['All'] }, { accept: METADATA_LIST, ...listed })
    await t.delete(`${path}?fieldSelector=metadata.name%3Da`, { preconditions: { uid: 'u' } })
    await t.delete(`${path}?limit=1`, undefined, listed)
    await t.get(path, NAMES)
    await t.given(core(t, 'services'), service('a', { clusterIP: 'None' }))
    await t.delete(core(t, 'services'), undefined, listed)
  },
  async 'Jobs and ReplicationControllers orphan by default, and Events never wait'(t) {
    const jobs = within(t, 'batch/v1', 'jobs')
    await t.given(jobs, job('a'))
    await t.given(core(t, 'replicationcontrollers'), named('a', { spec: { template: template() } }))
    await t.given(core(t, 'events'), named('a', { involvedObject: { namespace: t.ns } }))
    for (const path of [jobs, core(t, 'replicationcontrollers'), core(t, 'events')]) {
      for (const propagationPolicy of [undefined, 'Background', 'Foreground']) await t.delete(`${path}/a`, { propagationPolicy, dryRun: ['All'] }, MARKS)
      await t.delete(path + DRY, undefined, NAMES)
    }
  },
  async 'a foreground deletion goes down a chain, and ends when the last reference stops blocking'(t) {
    const path = core(t, 'configmaps')
    const blocking = (owner) => [ref(owner, { blockOwnerDeletion: true })]
    const top = await t.given(path, named('top'))
    const middle = await t.given(path, owned('middle', blocking(top)))
    await t.given(path, owned('low', blocking(middle), HELD.metadata))
    await collected(t, path)
    await t.delete(`${path}/top`, { propagationPolicy: 'Foreground' }, LIFE)
    await t.until(`${path}/low`, ({ body }) => body.metadata.deletionTimestamp)
    for (const name of ['top', 'middle', 'low']) await t.get(`${path}/${name}`, LIFE)
    await amend(t, `${path}/low`, { metadata: { ownerReferences: [ref(middle)] } })
    await gone(t, `${path}/top`)
  },
  async 'owners in a ring go in the foreground, and an owner in another namespace is no owner'(t) {
    const path = core(t, 'configmaps')
    const a = await t.given(path, named('a'))
    const b = await t.given(path, owned('b', [ref(a, { blockOwnerDeletion: true })]))
    await amend(t, `${path}/a`, { metadata: { ownerReferences: [ref(b, { blockOwnerDeletion: true })] } })
    await collected(t, path)
    await t.delete(`${path}/a`, { propagationPolicy: 'Foreground' }, CODE)
    for (const name of 'ab') await gone(t, `${path}/${name}`)
    await t.given('/api/v1/namespaces', named(`${t.ns}-b`))
    const foreign = await t.given(`${namespace(t)}-b/configmaps`, named('foreign'))
    await t.given(path, owned('c', [ref(foreign)]))
    await gone(t, `${path}/c`)
  },
  async 'a dependent stays whose owner is of an unknown kind, or namespaced while it is not'(t) {
    const path = core(t, 'configmaps')
    const owner = await t.given(path, named('owner'))
    await t.given(path, owned('a', [{ apiVersion: 'nothing.example.com/v1', kind: 'Thing', name: 'a', uid: t.id }]))
    await t.given(`${RBAC}/clusterroles`, owned(t.id, [ref(owner)]))
    await t.delete(`${path}/owner`, undefined, CODE)
    await collected(t, path)
    await t.get(`${path}/a`, LIFE)
    await t.get(`${RBAC}/clusterroles/${t.id}`, LIFE)
    await t.delete(`${path}/a`, undefined, CODE)
  },
  async 'the options and updates of a namespace that is being deleted'(t) {
    const state = { pick: (object) => [marks(object), object.spec, object.status?.phase, object.metadata.labels] }
    await t.given(core(t, 'secrets'), named('a', HELD))
    for (const options of [{}, { propagationPolicy: 'Foreground' }, { gracePeriodSeconds: 5 }, { preconditions: { uid: 'u' } }, { preconditions: { resourceVersion: '1' } }]) await t.delete(namespace(t), { dryRun: ['All'], ...options }, state)
    await t.patch(`${namespace(t)}/status`, 'merge', { status: { phase: 'Terminating' } })
    await t.patch(namespace(t), 'merge', { metadata: { labels: { 'kubernetes.io/metadata.name': 'other' } } }, state)
    await t.put(`${namespace(t)}/finalize`, named(t.ns, { spec: { finalizers: ['plain'] } }))
    await t.delete(namespace(t), undefined, state)
    await t.until(namespace(t), ({ body }) => condition(body, 'NamespaceFinalizersRemaining'))
    await t.get(namespace(t), { prose: true, pick: ({ status }) => status })
    await t.delete(namespace(t), undefined, state)
    await t.delete(namespace(t), { propagationPolicy: 'Orphan', dryRun: ['All'] }, state)
    await t.patch(`${namespace(t)}/status`, 'merge', { status: { phase: 'Active' } })
    await t.post('/api/v1/namespaces', named(t.ns))
    await settle(t, core(t, 'secrets'), named('b'), is(403))
    await t.post(core(t, 'secrets'), { metadata: { generateName: 'b-' } })
    await t.put(rbac(t, 'roles/a'), named('a'))
    await t.patch(`${core(t, 'secrets/b')}?fieldManager=m`, 'apply', named('b', { apiVersion: 'v1', kind: 'Secret' }))
    await amend(t, core(t, 'secrets/a'), RELEASE)
  },
  async 'the names and finalizers of a new namespace'(t) {
    const state = { pick: ({ spec, status }) => ({ spec, status }) }
    for (const rest of [{ spec: { finalizers: [HOLD] } }, { spec: { finalizers: ['plain'] } }, { status: { phase: 'Terminating' } }, { metadata: { name: 'a.b' } }, { metadata: { name: 'n'.repeat(64) } }]) await t.post(`/api/v1/namespaces${DRY}`, named(`${t.id}-b`, rest), state)
    await t.post(`/api/v1/namespaces${DRY}`, { metadata: { generateName: 'n-' } }, { pick: ({ metadata }) => metadata.labels['kubernetes.io/metadata.name'] === metadata.name })
    await t.delete(`/api/v1/namespaces/kube-node-lease${DRY}`, undefined, CODE)
  },
}
