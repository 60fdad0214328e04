import { quiet, spec, TABLE } from './_core.mjs'

const schemas = '/apis/flowcontrol.apiserver.k8s.io/v1/flowschemas'
const levels = '/apis/flowcontrol.apiserver.k8s.io/v1/prioritylevelconfigurations'
const prose = { prose: true }
const trySchema = (t, given, name = t.id) =>
  t.post(`${schemas}?dryRun=All`, { metadata: { name }, spec: { priorityLevelConfiguration: { name: 'a' }, ...given } }, prose)
const tryLevel = (t, given, name = t.id) => t.post(`${levels}?dryRun=All`, { metadata: { name }, spec: given }, prose)
const tryLimited = (t, limited) => tryLevel(t, { type: 'Limited', limited: { limitResponse: { type: 'Reject' }, ...limited } })
const tryQueuing = (t, queuing) => tryLimited(t, { limitResponse: { type: 'Queue', queuing } })

const subjects = [{ kind: 'User', user: { name: 'nobody' } }]
const anyUrl = { verbs: ['*'], nonResourceURLs: ['*'] }
const anyResource = { verbs: ['*'], apiGroups: ['*'], resources: ['*'], clusterScope: true }
const trySubjects = (t, ...given) => trySchema(t, { rules: [{ subjects: given, nonResourceRules: [anyUrl] }] })
const tryResources = (t, ...rules) => trySchema(t, { rules: [{ subjects, resourceRules: rules.map((rule) => ({ ...anyResource, ...rule })) }] })
const tryUrls = (t, ...rules) => trySchema(t, { rules: [{ subjects, nonResourceRules: rules.map((rule) => ({ ...anyUrl, ...rule })) }] })
const defaults = {
  pick: ({ items }) =>
    items.filter(({ metadata }) => metadata.annotations?.['apf.kubernetes.io/autoupdate-spec']).map(({ metadata, spec, status }) => [metadata.name, metadata.annotations, spec, status.conditions?.map(({ type, status, reason }) => [type, status, reason])]),
}

export default {
  async 'the default schemas and levels exist'(t) {
    await t.get(schemas, defaults)
    await t.get(levels, defaults)
  },
  async 'schemas and levels have their columns'(t) {
    const pick = ({ columnDefinitions, rows }) => [columnDefinitions.map(({ name, type, priority }) => [name, type, priority]), rows[0].cells.filter((_, i) => columnDefinitions[i].name !== 'Age')]
    for (const path of [`${schemas}/exempt`, `${schemas}/catch-all`, `${levels}/exempt`, `${levels}/catch-all`, `${levels}/system`]) await t.get(path, { accept: TABLE, pick })
  },
  async 'a schema has a default precedence, and needs a level'(t) {
    await trySchema(t, {})
    for (const matchingPrecedence of [-1, 1, 10001]) await trySchema(t, { matchingPrecedence })
    await trySchema(t, { priorityLevelConfiguration: {} })
    await trySchema(t, { priorityLevelConfiguration: { name: 'A_' }, distinguisherMethod: { type: 'ByMood' } })
    await trySchema(t, { rules: [{}] })
  },
  async 'a subject has the one part that its kind names'(t) {
    await trySubjects(t, { kind: 'Robot' }, { kind: 'User' }, { kind: 'Group' }, { kind: 'ServiceAccount' })
    await trySubjects(t, { kind: 'User', user: {} }, { kind: 'Group', group: {} }, { kind: 'ServiceAccount', serviceAccount: {} })
    const parts = { user: { name: 'a' }, group: { name: 'a' }, serviceAccount: { namespace: 'a', name: '*' } }
    await trySubjects(t, ...['User', 'Group', 'ServiceAccount'].map((kind) => ({ kind, ...parts })))
    await trySubjects(t, { kind: 'ServiceAccount', serviceAccount: { namespace: '*', name: 'A_' } })
  },
  async 'a wildcard stands alone in a rule, and no list is empty'(t) {
    await tryResources(t, { verbs: [], apiGroups: [], resources: [], clusterScope: false })
    await tryResources(t, { verbs: ['*', 'get'], apiGroups: ['*', ''], resources: ['*', 'pods'], namespaces: ['*', 'a'] })
    await tryResources(t, { verbs: ['post'], namespaces: ['A_'] }, { verbs: ['proxy', 'deletecollection'] })
    await tryUrls(t, { verbs: [], nonResourceURLs: [] }, { verbs: ['*', 'get'], nonResourceURLs: ['*', '/a'] }, { verbs: ['post'] })
    await tryUrls(t, { nonResourceURLs: ['', 'a', '/', '/a b', '/a//b', '/a*', '/*/a', '/a/*', '/a/'] })
  },
  async 'a level has defaults'(t) {
    await tryLimited(t, {})
    await tryLimited(t, { nominalConcurrencyShares: 0, borrowingLimitPercent: 500 })
    await tryQueuing(t, {})
    await tryLevel(t, { type: 'Exempt', exempt: {} })
  },
  async 'a level has the part that its type names'(t) {
    await tryLevel(t, {})
    await tryLevel(t, { type: 'Limited', exempt: {} })
    await tryLevel(t, { type: 'Exempt', limited: { limitResponse: { type: 'Reject' } } })
    await tryLevel(t, { type: 'Exempt', exempt: { nominalConcurrencyShares: -1, lendablePercent: 101 } })
    for (const limitResponse of [{}, { type: 'Queue' }, { type: 'Reject', queuing: {} }]) await tryLimited(t, { limitResponse })
  },
  async 'shares and queues have bounds'(t) {
    await tryLimited(t, { nominalConcurrencyShares: -1, lendablePercent: 101, borrowingLimitPercent: -1 })
    await tryQueuing(t, { queues: -1, handSize: -1, queueLengthLimit: -1 })
    await tryQueuing(t, { queues: 4 })
    await tryQueuing(t, { queues: 10_000_001, handSize: 1 })
    await tryQueuing(t, { queues: 1024, handSize: 7 })
  },
  async 'exempt and catch-all keep their specs'(t) {
    const patch = (path, change, options = prose) => t.patch(`${path}?dryRun=All`, 'merge', { spec: change }, options)
    await patch(`${schemas}/catch-all`, { matchingPrecedence: 9999 }, {})
    await patch(`${schemas}/exempt`, { matchingPrecedence: 3 }, {})
    await patch(`${levels}/catch-all`, { limited: { nominalConcurrencyShares: 6 } }, {})
    await patch(`${levels}/exempt`, { exempt: { nominalConcurrencyShares: 6, lendablePercent: 10 } }, spec)
    await patch(`${levels}/exempt`, { type: 'Limited', exempt: null, limited: { limitResponse: { type: 'Reject' } } }, {})
  },
  async 'only the spec moves the generation, and conditions have distinct types'(t) {
    const path = `${levels}/${t.id}`
    const pick = ({ metadata, spec, status }) => [metadata.generation, spec, status]
    const limited = { nominalConcurrencyShares: 0, limitResponse: { type: 'Reject' } }
    await t.post(levels, { metadata: { name: t.id }, spec: { type: 'Limited', limited }, status: { conditions: [{ type: 'A' }] } }, { pick })
    await t.patch(path, 'merge', { spec: { limited: { lendablePercent: 1 } } }, { pick })
    await t.patch(`${path}/status`, 'merge', { spec: { type: 'Exempt' }, status: { conditions: [{ type: 'A', status: 'Maybe' }] } }, { pick })
    await t.patch(`${path}/status`, 'merge', { status: { conditions: [{ type: 'A' }, { type: 'A' }, {}] } }, prose)
    await t.patch(`${path}/status`, 'merge', { metadata: { labels: { a: 'b' } } }, { pick: ({ metadata }) => ({ labels: metadata.labels }) })
    await t.delete(path)
    await t.put(path, { metadata: { name: t.id }, spec: { type: 'Limited', limited } }, { pick })
    await t.delete(path, undefined, quiet)
  },
}
