// TokenRequest, the objects that a token is bound to, and what the reviews answer.
import { AUTHN, claims, CONTENT, core, DRY, eventually, named, pod, QUIET, review, tokenFor, whoami } from './_ext.mjs'

const robot = (t) => t.given(core(t, 'serviceaccounts'), named('robot'))
const path = (t) => core(t, 'serviceaccounts/robot/token')
const bound = (kind, name, rest) => ({ boundObjectRef: { apiVersion: 'v1', kind, name, ...rest } })
const UNSIGNED = { pick: ({ status, ...request }) => ({ ...request, hasToken: status.token !== '' }) }
const dead = (t, token) => eventually(() => review(t, token, undefined, QUIET), ({ body }) => !body.status.authenticated)

export default {
  async 'a TokenRequest is answered with the name and UID of its account, and with defaults'(t) {
    const { metadata } = await robot(t)
    await t.post(path(t), {}, { ...UNSIGNED, managedFields: true })
    await t.post(path(t) + DRY, { spec: { audiences: [] } }, UNSIGNED)
    await t.post(path(t), { metadata: { name: 'robot', uid: metadata.uid, labels: { a: 'b' } }, spec: { audiences: ['a', 'a'] } }, UNSIGNED)
  },

  async 'a TokenRequest must agree with its path, and stay within the longest life'(t) {
    await robot(t)
    for (const metadata of [{ name: 'other' }, { namespace: 'other' }, { uid: 'other' }]) await t.post(path(t), { metadata })
    for (const expirationSeconds of [0, -1, 2 ** 32 + 1]) await t.post(path(t), { spec: { expirationSeconds } })
    await t.post(path(t), { kind: 'TokenReview', apiVersion: 'authentication.k8s.io/v1' })
    await t.get(path(t))
  },

  async 'only a Pod, a Secret or a Node that exists can be bound'(t) {
    await robot(t)
    await t.given(core(t, 'configmaps'), named('a'))
    const specs = [bound('ConfigMap', 'a'), bound('Pod', 'a'), bound('Node', t.id), bound('Pod', ''), bound('Pod', 'a', { apiVersion: 'apps/v1' }), { boundObjectRef: {} }]
    for (const spec of specs) await t.post(path(t), { spec })
  },

  async 'a token bound to a Pod names it and its node, and dies with the Pod'(t) {
    await robot(t)
    await t.given('/api/v1/nodes', named(t.id))
    await t.given(core(t, 'pods'), pod('p', { serviceAccountName: 'robot', nodeName: t.id }))
    await t.given(core(t, 'serviceaccounts'), named('other'))
    await t.post(core(t, 'serviceaccounts/other/token'), { spec: bound('Pod', 'p') })
    const token = await tokenFor(t, 'robot', bound('Pod', 'p'))
    t.see('claims', claims(token)['kubernetes.io'])
    await whoami(t, { token })
    await t.delete(`${core(t, 'pods/p')}?gracePeriodSeconds=0`, undefined, QUIET)
    await dead(t, token)
    await t.delete(`/api/v1/nodes/${t.id}`, undefined, QUIET)
  },

  async 'a token bound to a Node names it, and dies with it'(t) {
    await robot(t)
    await t.given('/api/v1/nodes', named(t.id))
    const token = await tokenFor(t, 'robot', bound('Node', t.id))
    t.see('claims', claims(token)['kubernetes.io'])
    await whoami(t, { token })
    await t.delete(`/api/v1/nodes/${t.id}`, undefined, QUIET)
    await dead(t, token)
  },

  async 'a token outlives the start of a deletion that a finalizer holds up'(t) {
    await t.given(core(t, 'serviceaccounts'), named('robot', { metadata: { finalizers: ['example.com/hold'] } }))
    const token = await tokenFor(t, 'robot')
    await t.delete(core(t, 'serviceaccounts/robot'), undefined, QUIET)
    await review(t, token)
    await t.patch(core(t, 'serviceaccounts/robot'), { metadata: { finalizers: null } }, { ...QUIET, type: 'merge' })
  },

  async 'a review repeats its question, and names the audiences that both sides have'(t) {
    await robot(t)
    await t.post(`${AUTHN}/tokenreviews`, { metadata: { name: 'a' }, spec: { token: 'unknown', audiences: ['a'] } })
    await t.post(`${AUTHN}/tokenreviews`, { spec: { token: 'unknown', audiences: [] }, status: { authenticated: true } }, CONTENT)
    await review(t, await tokenFor(t, 'robot', { audiences: ['a', 'b', 'c'] }), ['c', 'x', 'a'])
    await t.post(`${AUTHN}/selfsubjectreviews`, { metadata: { name: 'a' } }, { as: 'ann' })
  },
}
