// Volumes, claims, their classes, runtimes, signing requests and devices, with the admission that goes with them.
import { CERTIFICATE, pem, REQUESTS } from './_certificates.mjs'
import { amend, claim, CODE, CONTENT, core, DRY, grant, is, merged, named, outcome, QUIET, rule, selects, settle, SPEC, STATUS, table, updates, variants, within } from './_ext.mjs'
import { collection, mutations } from './_kinds.mjs'
import { SAMPLES, signingRequest, SOURCES, volume, volumeOf } from './_storage.mjs'

const VOLUMES = '/api/v1/persistentvolumes'
const STORAGE = '/apis/storage.k8s.io/v1'
const SIGNING = '/apis/certificates.k8s.io/v1/certificatesigningrequests'
const FINALIZERS = { pick: ({ metadata }) => metadata.finalizers }

const spec = (fields) => ({ spec: fields })
const sized = (storage) => spec({ resources: { requests: { storage } } })
const pod = (name, fields) => named(name, spec({ containers: [{ name: 'a', image: 'a' }], automountServiceAccountToken: false, ...fields }))
const decided = (...types) => ({ status: { conditions: types.map((type) => ({ type, status: 'True' })) } })
const hasAccount = (t) => t.until(core(t, 'serviceaccounts/default'), is(200))

function spoiled(value, path) {
  if (typeof value === 'number') return [-1]
  // On an update that is refused anyway, edgeplane also faults a data source's group.
  if (typeof value === 'boolean' || /^20\d\d-/.test(value) || /dataSource.*apiGroup/.test(path)) return []
  if (value.startsWith('LS0t')) return ['eA==']
  return /^\d+(Gi)?$/.test(value) ? ['-1'] : ['', 'Bad_/ %']
}

/** Notes only the changes that are refused. */
async function sweep(t, step, object, send) {
  const refused = {}
  for (const [label, variant] of mutations(object, spoiled)) {
    const { status, body } = await send(variant)
    if (status >= 300) refused[label] = [status, ...new Set(body.details?.causes?.map(({ field, reason }) => `${field} ${reason}`).sort())].join(', ')
  }
  t.see(step, refused)
}

const sweeps = Object.entries(SAMPLES).map(([kind, sample]) => [
  `${kind}: is defaulted and shown, and a missing or spoiled part is refused at its own field`,
  async (t) => {
    const { status, ...content } = sample[2]
    const path = collection(t.ns, sample)
    const one = `${path}/${t.id}`
    await sweep(t, 'create', content, (variant) => t.post(path + DRY, named(t.id, variant), QUIET))
    t.see('by update', outcome(await t.put(one + DRY, named(t.id, content), QUIET)))
    const { metadata, ...stored } = await t.given(path, named(t.id, content))
    t.see('blind', outcome(await t.put(one + DRY, named(t.id, stored), QUIET)))
    if (kind === 'CertificateSigningRequest') await table(t, one, ['Requestor'])
    else {
      t.see('stored', { ...stored, finalizers: metadata.finalizers, generation: metadata.generation })
      await table(t, one)
    }
    // Kubernetes compares a claim's spec before it drops the gated fields of the sample.
    if (kind !== 'ResourceClaim') await sweep(t, 'update', content, (variant) => t.put(one + DRY, { ...variant, metadata }, QUIET))
    if (status) await sweep(t, 'status', status, (variant) => t.put(`${one}/status${DRY}`, { ...content, metadata, status: variant }, QUIET))
    await t.delete(one + DRY, undefined, { pick: (answer) => answer.kind })
  },
])

export default {
  ...Object.fromEntries(sweeps),

  async "each of a volume's sources has its defaults, warnings and rules"(t) {
    for (const [source, sample] of Object.entries(SOURCES)) {
      const { spec: whole } = volumeOf(source)
      await t.post(VOLUMES + DRY, named(t.id, spec(whole)), SPEC)
      await sweep(t, source, sample, (variant) => t.post(VOLUMES + DRY, named(t.id, spec({ ...whole, [source]: variant })), QUIET))
    }
  },

  async 'a volume times its changes of phase, and is protected from deletion'(t) {
    const one = `${VOLUMES}/${t.id}`
    await t.given(VOLUMES, named(t.id, volume({ hostPath: { path: '/a' }, storageClassName: t.id })))
    await t.patch(`${one}/status`, 'merge', { status: { phase: 'Bound' } }, STATUS)
    await t.delete(one, undefined, FINALIZERS)
    await t.patch(`${one}/status`, 'merge', { status: { phase: 'Released' } }, CODE)
  },

  async 'a claim grows only when it is bound and its class allows it'(t) {
    const path = core(t, 'persistentvolumeclaims')
    for (const [name, allowVolumeExpansion] of [['fixed', false], ['growing', true]]) {
      await t.given(`${STORAGE}/storageclasses`, named(`${t.id}-${name}`, { provisioner: 'example.com/a', allowVolumeExpansion }))
      await t.given(path, claim(name, { storageClassName: `${t.id}-${name}` }))
      await updates(t, `${path}/${name}`, { unbound: sized('2Gi'), 'the same amount': sized('1073741824') })
      await amend(t, `${path}/${name}/status`, { status: { phase: 'Bound', capacity: { storage: '1Gi' } } })
      await updates(t, `${path}/${name}`, { grown: sized('3Gi'), 'above its capacity': sized('2Gi'), 'below its capacity': sized('1Mi') })
    }
  },

  async "a claim's two data sources fill each other in"(t) {
    const custom = { apiGroup: 'example.com', kind: 'A', name: 'a' }
    const sources = [{ dataSource: custom }, { dataSourceRef: custom }, { dataSourceRef: { ...custom, namespace: 'b' } }, { dataSource: { kind: 'PersistentVolumeClaim', name: 'a' } }]
    for (const source of sources) await t.post(core(t, 'persistentvolumeclaims') + DRY, claim('a', { storageClassName: '', ...source }), SPEC)
  },

  async 'a pod takes the overhead and placement of its RuntimeClass, and no other'(t) {
    const path = core(t, 'pods')
    const tolerations = [{ key: 'a', operator: 'Exists' }, { key: 'b', value: 'b' }]
    await t.given('/apis/node.k8s.io/v1/runtimeclasses', named(t.id, { handler: 'a', overhead: { podFixed: { cpu: '1' } }, scheduling: { nodeSelector: { a: 'b' }, tolerations } }))
    const sandboxed = pod('a', { runtimeClassName: t.id, nodeSelector: { c: 'd' }, tolerations: [{ key: 'a', operator: 'Equal', value: 'x' }, { key: 'b', value: 'b' }] })
    await hasAccount(t)
    await settle(t, path, sandboxed, is(201))
    await t.post(path + DRY, sandboxed, SPEC)
    await variants(t, path, sandboxed, {
      'an unknown class': spec({ runtimeClassName: 'none' }),
      'the same overhead': spec({ overhead: { cpu: '1000m' } }),
      'another overhead': spec({ overhead: { cpu: '2' } }),
      'an overhead without a class': spec({ runtimeClassName: null, overhead: { cpu: '1' } }),
      'another node': spec({ nodeSelector: { a: 'c' } }),
    })
  },

  async 'a signing request must be signed by its own key, with an algorithm that is still trusted'(t) {
    for (const [name, der] of Object.entries(REQUESTS)) {
      const forged = Buffer.from(der, 'base64')
      forged[forged.length - 3] ^= 1
      await variants(t, SIGNING, named(t.id), {
        [name]: signingRequest(der),
        [`${name}, forged`]: signingRequest(forged.toString('base64')),
        [`${name}, cut short`]: signingRequest(der.slice(0, 80)),
      })
    }
    await variants(t, SIGNING, named(t.id, signingRequest(REQUESTS.masters)), { 'a client in system:masters': spec({ signerName: 'kubernetes.io/kube-apiserver-client' }) })
  },

  async "approving and signing each take a right over the request's signer"(t) {
    const one = `${SIGNING}/${t.id}`
    const apiGroups = ['certificates.k8s.io']
    const issued = { status: { certificate: pem('CERTIFICATE', CERTIFICATE) } }
    await t.given(SIGNING, named(t.id, merged(signingRequest(), spec({ signerName: `${t.id}.example.com/a` }))))
    await selects(t, SIGNING, [`spec.signerName=${t.id}.example.com/a`])
    const caller = await grant(t, [rule('patch', 'certificatesigningrequests/approval certificatesigningrequests/status', { apiGroups })], { cluster: true })
    const attempt = async () => {
      await t.patch(`${one}/approval`, 'merge', decided('Approved'), { ...caller, ...STATUS })
      await t.patch(`${one}/status`, 'merge', issued, { ...caller, ...STATUS })
    }
    await attempt()
    await grant(t, [rule('approve', 'signers', { apiGroups, resourceNames: [`${t.id}.example.com/*`] })], { cluster: true })
    await attempt()
    await grant(t, [rule('sign', 'signers', { apiGroups, resourceNames: [`${t.id}.example.com/a`] })], { cluster: true })
    await attempt()
    await updates(t, `${one}/approval`, { both: decided('Approved', 'Denied'), reversed: decided('Denied') })
    await updates(t, `${one}/status`, { denied: decided('Approved', 'Denied'), withdrawn: { status: { certificate: null } } })
  },

  async 'a device selector must compile to a bool, at a bounded cost'(t) {
    const loops = (depth) => `${'device.attributes.all(a, '.repeat(depth)}true${')'.repeat(depth)}`
    const expressions = [
      '1', 'device.nope', 'device.attributes["a"].b', 'device.capacity["a"].b == 1', 'device.capacity["a"].b.compareTo(quantity("1")) > 0',
      'cel.bind(a, device.attributes["a"], a.b && a.c)', 'cel.bind(a, 1, a)', 'device.attributes["a"].v.isGreaterThan(semver("1.0.0"))', loops(3), loops(4),
    ]
    const changes = expressions.map((expression) => [expression, spec({ selectors: [{ cel: { expression } }] })])
    await variants(t, '/apis/resource.k8s.io/v1/deviceclasses', named(t.id), Object.fromEntries(changes))
  },

  async 'admin access to devices needs a label on the namespace'(t) {
    const path = within(t, 'resource.k8s.io/v1', 'resourceclaims')
    const admin = named('a', spec({ devices: { requests: [{ name: 'a', exactly: { deviceClassName: 'a', adminAccess: true } }] } }))
    await t.post(path, admin)
    await amend(t, `/api/v1/namespaces/${t.ns}`, { metadata: { labels: { 'resource.kubernetes.io/admin-access': 'true' } } })
    await t.post(path, admin, CONTENT)
  },
}
