// Recorded with more controllers: see ../README.md.
import { amend, core, is, named, QUIET, quota, STATUS, whoami } from './_ext.mjs'

const keys = ({ data, metadata }) => ({ data: Object.keys(data ?? {}).sort(), annotations: Object.keys(metadata.annotations ?? {}).sort() })

export default {
  async 'a namespace has kube-root-ca.crt, which comes back when it is changed or deleted'(t) {
    const path = core(t, 'configmaps/kube-root-ca.crt')
    const { body } = await t.until(path, is(200))
    const isWhole = (answer) => answer.body.data?.['ca.crt'] === body.data['ca.crt']
    t.see('is a certificate', body.data['ca.crt'].startsWith('-----BEGIN CERTIFICATE-----'))
    await t.get(path, { pick: keys })
    await amend(t, path, { data: { 'ca.crt': 'other', more: 'x' } })
    await t.until(path, isWhole)
    await t.get(path, { pick: keys })
    await t.delete(path, undefined, QUIET)
    t.see('is new', (await t.until(path, isWhole)).body.metadata.uid !== body.metadata.uid)
  },
  async 'a token Secret gets a token of its account, and another when that is taken out'(t) {
    const path = core(t, 'secrets/a')
    const filled = async () => (await t.until(path, ({ body }) => body.data?.token)).body
    const account = await t.given(core(t, 'serviceaccounts'), named('robot'))
    await t.given(core(t, 'secrets'), named('a', { metadata: { annotations: { 'kubernetes.io/service-account.name': 'robot' } }, type: 'kubernetes.io/service-account-token', stringData: { own: 'x' } }))
    const secret = await filled()
    t.see('secret', { ...keys(secret), namespace: atob(secret.data.namespace), isOfAccount: secret.metadata.annotations['kubernetes.io/service-account.uid'] === account.metadata.uid })
    await amend(t, path, { data: { token: null } })
    await whoami(t, { token: atob((await filled()).data.token), pick: ({ status: { userInfo } }) => [userInfo.username, userInfo.groups] })
  },
  async 'the hard limits in the status of a quota return to those of its spec'(t) {
    const path = await quota(t, { pods: '2', memory: '1Gi' })
    await t.patch(`${path}/status`, 'merge', { status: { hard: { pods: '9' } } }, STATUS)
    await t.until(path, ({ body }) => body.status.hard.pods === '2')
    await t.get(path, STATUS)
  },
}
