// The edges of impersonation, RBAC and access reviews.
import { apps, AUTHZ, binding, CODE, core, DRY, grant, named, RBAC, rbac, rule, STATUS, tokenFor, user, whoami } from './_ext.mjs'

const IN_RBAC = { apiGroups: ['rbac.authorization.k8s.io'] }
const GET_PODS = { verb: 'get', resource: 'pods' }

export default {
  async 'the groups that impersonation implies'(t) {
    for (const [as, groups] of [['system:anonymous'], ['system:anonymous', 'system:authenticated'], ['ann', 'system:unauthenticated'], ['ann', ['b', 'a', 'b']], ['system:serviceaccount:a:b', 'red'], ['system:serviceaccount:a'], ['system:serviceaccount:-:b']]) await whoami(t, { as, groups })
    await whoami(t, { token: null, as: 'ann' })
    await t.get(core(t, 'secrets'), { as: 'ann', groups: 'system:masters', ...CODE })
  },
  async 'impersonating an account, a uid and extras are separate rights'(t) {
    await t.given(core(t, 'serviceaccounts'), named('robot'))
    const caller = { token: await tokenFor(t, 'robot') }
    await grant(t, [rule('impersonate', 'serviceaccounts')], { subject: { kind: 'ServiceAccount', name: 'robot' }, caller })
    const as = `system:serviceaccount:${t.ns}:other`
    for (const options of [{ as }, { as: 'system:serviceaccount:default:other' }, { as, groups: 'red' }, { as, headers: { 'impersonate-uid': 'u' } }, { as, headers: { 'impersonate-extra-scopes': 'a' } }]) await whoami(t, { ...caller, ...options })
  },
  async 'an Authorization header that holds no bearer token'(t) {
    for (const authorization of ['Basic YTpi', 'Bearer', 'bearer unknown', 'unknown']) await t.get(core(t, 'secrets'), { headers: { authorization } })
  },
  async 'what a refusal names, for each shape of path'(t) {
    const options = { as: user(t).name, prose: true }
    for (const path of [`/api/v1/namespaces/${t.ns}`, '/api/v1/namespaces', apps(t, 'deployments/a/scale'), `${core(t, 'secrets')}?fieldSelector=metadata.name%3Da`, `${core(t, 'secrets')}?watch=true`, '/api/v1/watch/secrets', '/apis/nothing.example.com/v1/things/a', '/metrics', '/nothing', '/']) await t.get(path, options)
    await t.delete(`${core(t, 'secrets')}?fieldSelector=metadata.name%3Da`, undefined, options)
    await t.post('/api', {}, options)
    await t.put(`/api/v1/namespaces/${t.ns}/finalize`, {}, options)
    await t.put(core(t, 'secrets'), {}, options)
    await t.send('OPTIONS', core(t, 'secrets'), undefined, options)
  },
  async 'a Role reaches its own Namespace object, and an update that creates needs create'(t) {
    const caller = await grant(t, [rule('get patch list', 'namespaces'), rule('update', 'leases', { apiGroups: ['coordination.k8s.io'] })])
    for (const path of [`/api/v1/namespaces/${t.ns}`, '/api/v1/namespaces/default', `/api/v1/namespaces?fieldSelector=metadata.name%3D${t.ns}`, `/api/v1/namespaces/${t.ns}/status`]) await t.get(path, { ...caller, ...CODE })
    await t.put(`/apis/coordination.k8s.io/v1/namespaces/${t.ns}/leases/a`, named('a'), caller)
  },
  async 'escalation is judged by name and by wildcard'(t) {
    const caller = await grant(t, [rule('create update patch', 'roles rolebindings', IN_RBAC), rule('get', 'secrets', { resourceNames: ['a', 'b'] }), rule('*', 'pods'), rule('get', '*/status'), rule('escalate', 'roles', { ...IN_RBAC, resourceNames: ['free'] })])
    const options = { ...caller, ...CODE }
    for (const one of [rule('get', 'secrets'), rule('get', 'secrets', { resourceNames: ['a'] }), rule('*', 'pods'), rule('get', 'pods/log'), rule('get', 'pods/status'), rule('get', '*/status'), rule('get', 'pods', { apiGroups: ['*'] }), { verbs: ['get'] }]) {
      await t.post(rbac(t, 'roles') + DRY, named('a', { rules: [one] }), options)
    }
    const strong = { rules: [rule('*', '*')] }
    await t.post(rbac(t, 'roles') + DRY, named('free', strong), options)
    await t.given(rbac(t, 'roles'), named('strong', strong))
    for (const patch of [{ metadata: { labels: { a: 'b' } } }, { metadata: { finalizers: ['a/b'] } }, {}, { rules: [] }]) await t.patch(rbac(t, 'roles/strong') + DRY, 'merge', patch, options)
    for (const [kind, role] of [['Role', 'missing'], ['ClusterRole', 'missing'], ['ClusterRole', 'view']]) await t.post(rbac(t, 'rolebindings') + DRY, binding('a', kind, role, []), options)
  },
  async 'escalation at the cluster scope covers URLs and aggregation'(t) {
    const caller = await grant(t, [rule('create', 'clusterroles clusterrolebindings', IN_RBAC), { verbs: ['get'], nonResourceURLs: ['/a/*'] }], { cluster: true })
    const options = { ...caller, ...CODE }
    for (const url of ['/a/b', '/a/b*', '/a*', '/version']) await t.post(`${RBAC}/clusterroles${DRY}`, named(t.id, { rules: [{ verbs: ['get'], nonResourceURLs: [url] }] }), options)
    for (const clusterRoleSelectors of [[{}], []]) await t.post(`${RBAC}/clusterroles${DRY}`, named(t.id, { aggregationRule: { clusterRoleSelectors } }), options)
    for (const role of ['system:discovery', 'cluster-admin', 'missing']) await t.post(`${RBAC}/clusterrolebindings${DRY}`, binding(t.id, 'ClusterRole', role, []), options)
  },
  async 'a review gives its reason, and says when a role is missing'(t) {
    const ann = user(t)
    await t.given(rbac(t, 'rolebindings'), binding('dangling', 'Role', 'missing', [user(t, 'bob')]))
    await t.given(rbac(t, 'rolebindings'), binding('view', 'ClusterRole', 'view', [ann, { kind: 'ServiceAccount', name: 'robot' }]))
    await t.until(core(t, 'pods'), ({ status }) => status === 200, { as: ann.name })
    const resourceAttributes = { ...GET_PODS, namespace: t.ns }
    for (const spec of [{ user: ann.name }, { user: user(t, 'bob').name }, { user: `system:serviceaccount:${t.ns}:robot` }, { groups: ['system:masters'] }, { user: 'nobody', uid: 'u', extra: { a: ['b'] } }]) await t.post(`${AUTHZ}/subjectaccessreviews`, { spec: { ...spec, resourceAttributes } })
    await t.post(`${AUTHZ}/selfsubjectrulesreviews`, { spec: { namespace: t.ns } }, { as: user(t, 'bob').name, pick: ({ spec, status }) => [spec, status.incomplete, status.evaluationError, status.resourceRules.length] })
    await t.post(`${AUTHZ}/selfsubjectrulesreviews`, { spec: {} })
    await t.post(`${AUTHZ}/selfsubjectaccessreviews`, { spec: { resourceAttributes } })
  },
  async 'malformed reviews'(t) {
    const path = `${AUTHZ}/subjectaccessreviews`
    for (const resourceAttributes of [{}, { labelSelector: {} }, { labelSelector: { requirements: [{ key: 'a', operator: 'In' }] } }, { fieldSelector: { requirements: [{ key: '', operator: 'Exists', values: ['a'] }] } }]) {
      await t.post(path, { spec: { user: 'a', resourceAttributes } }, STATUS)
    }
    const spec = { user: 'a', resourceAttributes: GET_PODS }
    for (const rest of [{ metadata: { name: 'a' } }, { metadata: { namespace: 'a' } }, { status: { allowed: true } }]) await t.post(path, { spec, ...rest })
    await t.post(path + DRY, { spec }, STATUS)
    await t.post(`${AUTHZ}/namespaces/${t.ns}/localsubjectaccessreviews`, { spec })
    await t.get(path)
    await t.get(`${path}/a`)
  },
}
