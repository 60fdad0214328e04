// Corners in which public bug reports and real manifests showed a difference from kube-apiserver.
import { CODE, DRY, QUIET, RBAC, SPEC, anything, apps, claim, container, core, crd, establish, group, install, integer, merged, named, object, outcome, pod, pods, ruled, string, table, version, widget, widgets, within, workload } from './_ext.mjs'

const warnings = ({ headers }) => headers.warning?.match(/(^|, )299 /g)?.length
/** Notes an answer's outcome and number of warnings, and `pick` of its body if it is a success. */
const note = (t, label, answer, pick) => t.see(label, { outcome: outcome(answer), warnings: warnings(answer), kept: answer.status < 300 ? pick?.(answer.body) : undefined })
/** Notes a dry run of each patch. */
async function edits(t, path, patches, pick, type = 'merge') {
  for (const [label, patch] of Object.entries(patches)) note(t, label, await t.patch(path + DRY, type, patch, QUIET), pick)
}
const typed = (apiVersion, kind, rest) => ({ apiVersion, kind, ...rest })
/** JSON text in which "@…@" loses its quotes, for numbers that JavaScript would respell. */
const _raw = (value) => JSON.stringify(value).replace(/"@([^"]*)@"/g, '$1')
const FIELDS = { managedFields: true, pick: ({ metadata }) => ({ managedFields: metadata.managedFields }) }
const generation = ({ metadata }) => metadata.generation
const limited = (memory) => container({ resources: { limits: { memory } } })
const templated = (memory) => ({ spec: { template: { spec: { containers: [limited(memory)] } } } })
const SMALL = { requests: { cpu: '1', memory: '1Gi' }, limits: { memory: '2Gi' } }
const CSRS = '/apis/certificates.k8s.io/v1/certificatesigningrequests'
const SIGNING = { signerName: 'example.com/signer', usages: ['client auth'], request: 'LS0tLS1CRUdJTiBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0KTUlISU1IQUNBUUF3RGpFTU1Bb0dBMVVFQXd3RFlXNXVNRmt3RXdZSEtvWkl6ajBDQVFZSUtvWkl6ajBEQVFjRApRZ0FFOEtVQk92OXdKSFIwWjFWSzZyKzFSa1NhZ1RsNHJrTDVLTFNaVko0aGp5bmk3MXFzaDJUM2o5UnFJUmNWClE5UVBYaWJBRDM1RHA4ZE1rczc4MzFoV0xhQUFNQW9HQ0NxR1NNNDlCQU1DQTBnQU1FVUNJR21QOWJXSkg0aWgKOE5CMFFic2Jna014RU5SNXRaZW9EdjZwODNteHdJZDJBaUVBcWF3YitIbjd4dVlwSkJRdGtEWW1zR0NrVmFEWAo2cFBaK3RmeDJWK0NQL3c9Ci0tLS0tRU5EIENFUlRJRklDQVRFIFJFUVVFU1QtLS0tLQo=' }
/** Notes what becomes of each text, written as the end of a widget in YAML. */
async function yamls(t, texts, applied) {
  const path = await install(t)
  for (const text of texts) {
    const body = `apiVersion: ${group(t)}/v1\nkind: Widget\nmetadata: {name: a}\nspec:\n${text}`
    const answer = applied ? await t.patch(`${path}/a${DRY}&fieldManager=m`, 'apply', body, QUIET) : await t.post(path + DRY, body, { type: 'application/yaml', quiet: true })
    note(t, JSON.stringify(text), answer, SPEC.pick)
  }
}
/** Notes the cell that a column of this type and path shows for each spec. */
async function cells(t, type, jsonPath, list) {
  const path = await install(t, anything, { additionalPrinterColumns: [{ name: 'Cell', type, jsonPath }] })
  for (const [i, spec] of list.entries()) await t.given(path, widget(t, `w${i}`, spec))
  await table(t, path)
}
/** Serves v1, which is stored, defaults `stored` and lacks `extra`; and v2. Returns a widget of v2. */
async function twoVersions(t, spec) {
  await establish(t, crd(t, [version(object({ stored: { ...string, default: 'one' }, both: string })), version(object({ stored: string, extra: string, both: string }), { name: 'v2' })]))
  return widget(t, 'a', spec, { apiVersion: `${group(t)}/v2` })
}
const scaled = (t, specReplicasPath) => install(t, anything, { subresources: { status: {}, scale: { specReplicasPath, statusReplicasPath: '.status.n' } } })

export default {
  // Quantities are compared by value

  async 'an update of a pod may spell a quantity another way'(t) {
    const path = await pods(t)
    await t.given(path, pod('a', { containers: [limited('1Gi')] }))
    await edits(t, `${path}/a`, { bytes: { spec: { containers: [limited('1073741824')] } } }, generation, 'strategic')
    await edits(t, `${path}/a/resize`, { resize: { spec: { containers: [limited('1073741824')] } } }, generation, 'strategic')
  },
  async 'a quantity in another spelling does not raise the generation of a workload'(t) {
    for (const plural of ['deployments', 'statefulsets', 'replicasets']) {
      await t.given(apps(t, plural), merged(workload('a'), templated('1G')))
      await edits(t, apps(t, `${plural}/a`), { [plural]: templated('1e9') }, generation)
    }
  },
  async 'the claim templates of a StatefulSet are unchanged when a size is spelled in bytes'(t) {
    await t.given(apps(t, 'statefulsets'), workload('a', { volumeClaimTemplates: [claim('d')] }))
    await edits(t, apps(t, 'statefulsets/a'), { bytes: { spec: { volumeClaimTemplates: [claim('d', { resources: { requests: { storage: '1073741824' } } })] } } }, generation)
  },

  // A block scalar at the end of a YAML body

  async 'a literal block at the end of a body without a last line break gains none'(t) {
    await t.post(core(t, 'configmaps'), 'metadata: {name: a}\ndata:\n  k: |\n    x\n    y', { type: 'application/yaml', pick: ({ data }) => data })
  },
  async 'a folded or kept block at the end of an applied body gains no line break'(t) {
    await yamls(t, ['  a: >\n    x\n    y', '  a: |+\n    x', '  a: |-\n    x', '  a: |\n    x\n  '], true)
  },

  // Plain scalars in YAML brackets

  async 'an IPv6 address that ends in a colon is a string in YAML brackets'(t) {
    await yamls(t, ['  a: [1.2.3.4, 2001:db8::]\n', '  a: [fe80::, b]\n'])
  },

  // A dry run passes through the storage version

  async 'a dry run of a create through another version answers with the defaults of the stored one'(t) {
    const body = await twoVersions(t, { both: 'x' })
    await t.post(widgets(t, 'v2') + DRY, body, SPEC)
    await t.post(widgets(t, 'v2'), body, SPEC)
  },
  async 'a dry run of an update through another version loses what the stored one cannot hold'(t) {
    const body = await twoVersions(t, { both: 'x' })
    const stored = await t.given(widgets(t, 'v2'), body)
    await t.put(`${widgets(t, 'v2')}/a${DRY}`, merged(stored, { spec: { both: 'y', extra: 'z' } }), SPEC)
  },

  // Resizing a pod

  async 'a resize may not set or change the resizePolicy of a container'(t) {
    const path = await pods(t)
    const policy = (restartPolicy) => [{ resourceName: 'memory', restartPolicy }]
    await t.given(path, pod('a', { containers: [container({ resources: SMALL, resizePolicy: policy('NotRequired') }), container({ name: 'd', resources: SMALL })] }))
    for (const name of ['c', 'd']) await edits(t, `${path}/a/resize`, { [name]: { spec: { containers: [{ name, resizePolicy: policy('RestartContainer') }] } } }, undefined, 'strategic')
  },
  async 'a resize that adds a container is refused with one cause'(t) {
    const path = await pods(t)
    await t.given(path, pod('a', { containers: [container({ resources: SMALL })] }))
    await t.patch(`${path}/a/resize`, 'strategic', { spec: { containers: [container({ name: 'd', resources: SMALL })] } })
  },

  // The scale of a custom object

  async 'a patch of a scale must give replicas if the custom object has none'(t) {
    const path = await scaled(t, '.spec.n')
    await t.given(path, widget(t, 'a', {}))
    await edits(t, `${path}/a/scale`, { nothing: {}, two: { spec: { replicas: 2 } } }, SPEC.pick)
  },
  async 'a scale is judged by the custom object that it writes, not as a Scale'(t) {
    const path = await scaled(t, '.spec.n')
    await t.given(path, widget(t, 'a', { n: 1 }))
    await edits(t, `${path}/a/scale`, { negative: { spec: { replicas: -1 } }, label: { metadata: { labels: { 'a b': 'c' } }, spec: { replicas: 2 } } }, SPEC.pick)
  },

  // An applied null and CEL rules

  async 'a null that an apply leaves behind says that the rules were not checked'(t) {
    const path = await install(t, ruled(object({ part: object({ a: string }), n: integer }), 'self.n > 0'))
    for (const part of [{ a: 'x' }, {}]) await t.patch(`${path}/a?fieldManager=m`, 'apply', widget(t, 'a', { part, n: 1 }), SPEC)
  },

  // An Eviction of policy/v1beta1

  async 'an eviction may still be written as policy/v1beta1'(t) {
    const path = await pods(t)
    await t.given(path, pod('a'))
    await t.post(`${path}/a/eviction`, typed('policy/v1beta1', 'Eviction', named('a')))
    await t.get(`${path}/a`, CODE)
  },

  // Cells and columns

  async 'a string column prints a fraction as Go does'(t) {
    await cells(t, 'string', '.spec.v', [{ v: 1234567.5 }, { v: 1e-7 }, { v: 2.5 }])
  },
  async 'a date column shows the zero time as unknown'(t) {
    await cells(t, 'date', '.spec.v', [{ v: '0001-01-01T00:00:00Z' }])
  },
  async 'the Table of the scale of a Deployment has its own columns'(t) {
    await t.given(apps(t, 'deployments'), workload('a'))
    await table(t, apps(t, 'deployments/a/scale'))
  },

  // What a manager owns

  async 'nobody owns the spec of a CertificateSigningRequest'(t) {
    await t.post(CSRS + DRY, named(t.id, { spec: SIGNING }), FIELDS)
  },
  async 'the creator of a v1 autoscaler owns its default CPU target'(t) {
    await t.post(within(t, 'autoscaling/v1', 'horizontalpodautoscalers'), named('a', { spec: { maxReplicas: 2, scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'a' } } }), FIELDS)
  },
  async 'an object with an item that lacks its key is created without managers'(t) {
    await t.post(core(t, 'serviceaccounts'), named('a', { secrets: [{}] }), FIELDS)
  },
  async 'the creator of a ClusterRole owns its empty list of rules'(t) {
    await t.post(`${RBAC}/clusterroles${DRY}`, named(t.id, { rules: [] }), FIELDS)
  },

  // Warnings on the status of a pod

  async 'an address of a pod that is not in standard form earns a warning'(t) {
    const path = await pods(t)
    await t.given(path, pod('a'))
    await edits(t, `${path}/a/status`, { zero: { status: { podIP: '01.2.3.4' } }, capitals: { status: { podIPs: [{ ip: '2001:DB8::1' }] } } })
  },
}
