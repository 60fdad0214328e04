// What upstream's test suites and Go controllers count on.
import { amend, anything, apps, array, AUTHN, AUTHZ, CODE, condition, core, crd, crdPath, CRDS, DRY, establish, group, install, integer, keyed, map, merged, named, object, QUIET, refused, ruled, set, settle, string, version, widget, widgets, workload } from './_ext.mjs'
import { CERTIFICATE, pem } from './_certificates.mjs'
import { edits, note, TABLE, words, YAML } from './_notes.mjs'
import { setTimeout as sleep } from 'node:timers/promises'

const PROTOBUF = 'application/vnd.kubernetes.protobuf'
const EMBEDDED = { ...anything, 'x-kubernetes-embedded-resource': true }
const INITIAL = '?watch=true&sendInitialEvents=true&resourceVersionMatch=NotOlderThan&allowWatchBookmarks=true'
const GROUPS = ['apps', 'autoscaling', 'events.k8s.io', 'authorization.k8s.io', 'apiextensions.k8s.io', 'apiregistration.k8s.io', 'flowcontrol.apiserver.k8s.io', 'networking.k8s.io', 'storage.k8s.io', 'resource.k8s.io', 'admissionregistration.k8s.io', 'coordination.k8s.io', 'batch', 'policy', 'certificates.k8s.io', 'rbac.authorization.k8s.io']
/** Kubernetes stores these in a beta version. */
const UNLIKE = /^(customresourcedef|volumeattributes|deviceclasses|resourceclaim|resourceslice)/
const conditions = ({ status }) => status.conditions?.map(({ type, status, reason }) => ({ type, status, reason }))
const converting = (caBundle) => ({ conversion: { strategy: 'Webhook', webhook: { conversionReviewVersions: ['v1'], clientConfig: { service: { namespace: 'default', name: 'none' }, caBundle } } } })

/** Gives the CRD another schema, and waits until `probe` is refused by it. */
async function tighten(t, schema, probe, rest) {
  await amend(t, crdPath(t), { spec: { versions: [version(schema, rest)] } })
  await settle(t, widgets(t), widget(t, 'probe', probe), refused)
}

export default {
  async 'an empty namespace stays long enough to be read and finalized'(t) {
    const path = `/api/v1/namespaces/${t.ns}`
    await t.delete(path, undefined, CODE)
    await sleep(500)
    const { body } = await t.get(path, { pick: ({ status }) => status.phase })
    await t.put(`${path}/finalize`, { ...body, spec: { finalizers: [] } }, CODE)
    await t.get(path, CODE)
  },

  async 'ratcheting finds the items of a list-map by their keys'(t) {
    const item = (limits) => object({ name: string, n: { ...integer, ...limits } })
    const path = await install(t, object({ list: keyed(item(), 'name'), ruled: keyed(item(), 'name'), set: set(string), atomic: array(item()), other: string }))
    const [a, b] = [{ name: 'a', n: 9 }, { name: 'b', n: 1 }]
    await t.given(path, widget(t, 'a', { list: [a, b], ruled: [a, b], set: ['x', 'y'], atomic: [a, b] }))
    await tighten(t, object({ list: { ...keyed(item({ maximum: 5 }), 'name'), maxItems: 1 }, ruled: ruled(keyed(item(), 'name'), 'size(self) < 2'), set: { ...set(string), maxItems: 1 }, atomic: array(item({ maximum: 5 })), other: string }, { maxProperties: 3 }), { list: [a] })
    await edits(t, `${path}/a`, {
      reordered: { spec: { list: [b, a] } },
      'reordered under a rule': { spec: { ruled: [b, a] } },
      changed: { spec: { list: [{ ...b, n: 2 }, a] } },
      renamed: { spec: { list: [{ ...a, name: 'c' }, b] } },
      fewer: { spec: { list: [a] } },
      set: { spec: { set: ['y', 'x'] } },
      atomic: { spec: { atomic: [b, a] } },
    })
  },
  async 'ratcheting never lets an apiVersion or a kind off'(t) {
    const root = (rule, header) => ({ root: object({ apiVersion: header, kind: header, spec: object({ n: { ...integer, ...rule }, inner: { ...EMBEDDED, properties: { apiVersion: header, kind: header } } }) }) })
    const path = await install(t, undefined, root({}, string))
    await t.given(path, widget(t, 'a', { n: 9, inner: { apiVersion: 'v1', kind: 'Pod' } }))
    await tighten(t, undefined, { n: 9 }, root({ maximum: 5 }, { ...string, enum: ['other'] }))
    await edits(t, `${path}/a`, { label: { metadata: { labels: { a: 'b' } } }, nothing: {}, n: { spec: { n: 1 } } })
  },
  async 'ratcheting never lets a rule on apiVersion off'(t) {
    const root = (header) => ({ root: object({ apiVersion: header, spec: anything }) })
    const path = await install(t, undefined, root(string))
    await t.given(path, widget(t, 'a', {}))
    await tighten(t, undefined, {}, root(ruled(string, 'self == "other"')))
    await edits(t, `${path}/a`, { label: { metadata: { labels: { a: 'b' } } }, nothing: {} })
  },
  async 'a rule may stand on the kind or the name alone'(t) {
    const path = await install(t, undefined, { root: object({ kind: ruled(string, 'self == "Widget"'), metadata: object({ name: ruled(string, 'self.startsWith("a")') }), spec: object({ inner: { ...EMBEDDED, properties: { kind: ruled(string, 'self == "Pod"') } } }) }) })
    for (const [name, kind] of [['a', 'Pod'], ['b', 'Pod'], ['a', 'Node']]) note(t, `${name} ${kind}`, await t.post(path + DRY, widget(t, name, { inner: { apiVersion: 'v1', kind } }), QUIET))
  },
  async 'a CRD with an invalid caBundle is not established until that is mended'(t) {
    await t.given(CRDS, crd(t, undefined, converting(btoa('Cg=='))))
    await t.until(crdPath(t), ({ body }) => condition(body, 'Established')?.reason === 'InvalidCABundle')
    await t.get(crdPath(t), { pick: conditions })
    t.see('served', (await t.get(widgets(t), QUIET)).status === 200)
    t.see('discovery', (await t.get(`/apis/${group(t)}/v1`, QUIET)).status)
    await edits(t, crdPath(t), { 'another invalid one': { spec: converting(btoa('x')) } })
    await amend(t, crdPath(t), { spec: converting(pem('CERTIFICATE', CERTIFICATE)) })
    await t.until(crdPath(t), ({ body }) => condition(body, 'Established').status === 'True')
    await t.get(crdPath(t), { pick: conditions })
    await edits(t, crdPath(t), { invalid: { spec: converting(btoa('x')) }, 'no certificate': { spec: converting(pem('CERTIFICATE', 'AAAA')) }, key: { spec: converting(pem('PUBLIC KEY', 'AAAA')) }, none: { spec: converting(null) } })
  },
  async 'a namespaced custom kind is not written without a namespace'(t) {
    await install(t)
    const path = `/apis/${group(t)}/v1/widgets`
    await t.post(path, widget(t, 'a', {}))
    await t.post(path, widget(t, 'a', {}, { metadata: { namespace: t.ns } }))
    await t.put(`${path}/a`, widget(t, 'a', {}))
    await t.patch(`${path}/a`, 'merge', {})
    await t.delete(`${path}/a`)
    await t.delete(path)
    await t.get(`${path}/a`)
  },

  async 'the bookmark that ends the first events of a Table has a row with the marker'(t) {
    await t.given(core(t, 'secrets'), named('a'))
    await t.given(await install(t), widget(t, 'a', {}))
    const pick = ({ type, object }) => ({ type, columns: object.columnDefinitions?.length, rows: object.rows?.map(({ cells, object }) => (type === 'BOOKMARK' ? { cells, object: object && merged(object, { metadata: { resourceVersion: null } }) } : cells[0])) })
    for (const path of [core(t, 'secrets'), widgets(t)]) await (await t.watch(path + INITIAL, { accept: TABLE })).take(2, { pick })
    for (const included of ['Object', 'None']) await (await t.watch(`${core(t, 'limitranges')}${INITIAL}&includeObject=${included}`, { accept: TABLE })).take(1, { pick })
    const ofMarker = ({ object }) => object.rows.map((row) => row.object.metadata.annotations)
    for (const root of ['/api/v1', ...GROUPS.map((name) => `/apis/${name}/v1`)]) {
      for (const { name, verbs } of (await t.get(root, QUIET)).body.resources)
        if (verbs.includes('watch')) await (await t.watch(`${root}/${name}${INITIAL}&labelSelector=none`, { accept: TABLE, ...QUIET })).take(1, { pick: ofMarker })
    }
  },
  async 'a review cannot be a Table'(t) {
    const spec = { resourceAttributes: { verb: 'get', resource: 'pods' } }
    for (const accept of [TABLE, `${TABLE},application/json`, 'application/json;as=PartialObjectMetadata;v=v1;g=meta.k8s.io']) {
      for (const [path, body] of [[`${AUTHZ}/selfsubjectaccessreviews`, { spec }], [`${AUTHN}/selfsubjectreviews`, {}], [`${AUTHN}/tokenreviews`, { spec: { token: 'x' } }], [core(t, 'serviceaccounts/a/token'), { spec: {} }]]) {
        await t.post(core(t, 'serviceaccounts'), named('a'), QUIET)
        const { status, body: answer } = await t.post(path, body, { accept, ...QUIET })
        t.see(`${path} ${accept}`, [status, answer.kind, answer.reason])
      }
    }
  },
  async 'a client of metadata that prefers protobuf gets it'(t) {
    await t.given(core(t, 'configmaps'), named('a'))
    await t.given(await install(t), widget(t, 'a', {}))
    const preferring = (kind) => `${PROTOBUF};as=${kind};g=meta.k8s.io;v=v1,application/json;as=${kind};g=meta.k8s.io;v=v1,application/json`
    for (const path of [core(t, 'configmaps'), widgets(t)]) {
      for (const [rest, kind] of [['', 'PartialObjectMetadataList'], ['/a', 'PartialObjectMetadata'], ['/none', 'PartialObjectMetadata'], ['?watch=true&timeoutSeconds=1', 'PartialObjectMetadata']]) {
        const { status, headers } = await t.get(path + rest, { accept: preferring(kind), ...QUIET })
        t.see(path + rest, [status, headers['content-type']])
      }
    }
  },

  async 'strict decoding lists the faults of a built-in kind in the order of the body'(t) {
    const json = '{"metadata":{"name":"a","zz":1,"name":"a"},"spec":{"unknown1":1,"unknownDupe":1,"unknownDupe":2,"paused":true,"paused":false,"selector":{"matchLabels":{"app":"a","app":"a"}},"template":{"metadata":{"labels":{"app":"a"}},"spec":{"containers":[{"name":"c","image":"i","unknownNested":1,"imagePullPolicy":"Always","imagePullPolicy":"Never"}]}}},"2":1,"1":1}'
    const yaml = 'apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: a\nspec:\n  zz: 1\n  aa: 1\n  aa: 2\n  paused: true\n  paused: false\n  selector:\n    matchLabels: {app: a}\n  selector:\n    matchLabels: {app: a}\n  template:\n    metadata: {labels: {app: a}}\n    spec: {containers: [{name: c, image: i, mm: 1}]}\n'
    const path = apps(t, 'deployments')
    for (const mode of ['Strict', 'Warn']) {
      const query = `${DRY}&fieldValidation=${mode}&fieldManager=m`
      words(t, `json ${mode}`, await t.post(path + query, json, QUIET))
      words(t, `yaml ${mode}`, await t.post(path + query, yaml, { ...YAML, ...QUIET }))
      words(t, `apply ${mode}`, await t.patch(`${path}/a${query}`, 'apply', yaml.replace(/ {2}(zz|aa).*\n|, mm: 1/g, ''), QUIET))
      words(t, `apply json ${mode}`, await t.patch(`${core(t, 'configmaps')}/a${query}`, 'apply', '{"apiVersion":"v1","kind":"ConfigMap",\n"data":{"a":"1","a":"2"}}', QUIET))
    }
    await t.given(path, workload('a'))
    const patch = '{"spec":{"zz":1,"aa":1,"aa":2,"paused":true,"paused":false}}'
    const operations = '[{"op":"add","path":"/spec/zz","value":1,"foo":"bar"},{"op":"add","path":"/spec/aa","path":"/spec/bb","value":1}]'
    for (const [type, body] of [['merge', patch], ['strategic', patch], ['json', operations]]) {
      words(t, `${type} Warn`, await t.patch(`${path}/a${DRY}`, type, body, QUIET))
      const { status, body: refusal } = await t.patch(`${path}/a${DRY}&fieldValidation=Strict`, type, body, QUIET)
      t.see(`${type} Strict`, [status, /strict decoding error.*/.exec(refusal.message)?.[0]])
    }
  },
  async 'strict decoding lists the faults of a custom kind as Kubernetes does'(t) {
    const path = await install(t, object({ n: integer, inner: EMBEDDED, list: array(object({ a: string })) }))
    const head = `"apiVersion":"${group(t)}/v1","kind":"Widget"`
    const json = `{${head},"zz":1,"metadata":{"name":"a","unknownMeta":1},"spec":{"zz":1,"aa":1,"aa":2,"n":1,"n":2,"list":[{"b":1}],"inner":{"apiVersion":"v1","kind":"Pod","metadata":{"unknownInner":1}}},"aa":1}`
    const yaml = `apiVersion: ${group(t)}/v1\nkind: Widget\nmetadata: {name: a}\nspec:\n  zz: 1\n  aa: 1\n  list: []\n  list: []\n`
    for (const mode of ['Strict', 'Warn']) {
      words(t, `json ${mode}`, await t.post(`${path}${DRY}&fieldValidation=${mode}`, json, QUIET))
      words(t, `yaml ${mode}`, await t.post(`${path}${DRY}&fieldValidation=${mode}`, yaml, { ...YAML, ...QUIET }))
    }
    words(t, 'apply', await t.patch(`${path}/a?fieldManager=m`, 'apply', widget(t, 'a', { zz: 1 }), QUIET))
  },
  async 'the faults of embedded metadata have the words of Kubernetes'(t) {
    const path = await install(t, object({ inner: EMBEDDED, list: array(EMBEDDED), map: map(EMBEDDED) }))
    const pod = (metadata) => ({ apiVersion: 'v1', kind: 'Pod', metadata })
    for (const spec of [{ inner: {} }, { inner: { apiVersion: '', kind: '' } }, { inner: { apiVersion: 'a/b/c', kind: 'Pod' } }, { inner: { apiVersion: 'v1', kind: '%' } }, { inner: { apiVersion: 1, kind: 'Pod' } }, { inner: pod({ name: '..' }) }, { inner: pod({ name: 'a/b', generateName: '%' }) }, { inner: pod({ labels: 1 }) }, { inner: pod({ labels: { a: 1 } }) }, { inner: pod('x') }, { list: [pod({ name: 1 })] }, { map: { k: { kind: 'Pod' } } }, { inner: pod({ generation: -1 }) }])
      words(t, JSON.stringify(spec), await t.post(path + DRY, widget(t, 'a', spec), QUIET))
    words(t, 'root', await t.post(path + DRY, widget(t, 'a', {}, { metadata: { labels: { a: 1 } } }), QUIET))
  },
  async 'the faults of a status have the words of Kubernetes'(t) {
    const part = object({ num: { ...integer, maximum: 10 }, text: { ...string, enum: ['a'] }, list: set(string) }, { required: ['num'] })
    const path = await install(t, undefined, { root: object({ spec: part, status: part }), subresources: { status: {} } })
    await t.given(path, widget(t, 'a', { num: 1 }))
    for (const value of [{ num: 15 }, { num: 'x' }, { num: null }, { num: 1, text: 'b' }, { num: 1, list: ['a', 'a'] }, 'x']) {
      words(t, `status ${JSON.stringify(value)}`, await t.patch(`${path}/a/status${DRY}`, 'merge', { status: value }, QUIET))
      words(t, `spec ${JSON.stringify(value)}`, await t.patch(`${path}/a${DRY}`, 'merge', { spec: value }, QUIET))
    }
  },
  async 'the faults of a schema that is not structural have the words of Kubernetes'(t) {
    const nested = { type: 'string', description: 'd', title: 't', nullable: true, default: 'x', additionalProperties: string, 'x-kubernetes-preserve-unknown-fields': true, 'x-kubernetes-embedded-resource': true, 'x-kubernetes-int-or-string': true }
    const roots = {
      empty: {},
      'a list at the root': array(string),
      'no types': object({ a: {}, b: array({}), c: map({}), d: { type: 'array' } }),
      'int or string': object({ a: { 'x-kubernetes-int-or-string': true, 'x-kubernetes-preserve-unknown-fields': true }, b: { 'x-kubernetes-int-or-string': true, ...EMBEDDED } }),
      embedded: object({ a: { 'x-kubernetes-embedded-resource': true }, b: { ...string, 'x-kubernetes-embedded-resource': true }, c: { ...EMBEDDED, additionalProperties: string }, d: { ...EMBEDDED, properties: { kind: integer, metadata: string } } }),
      'a map at the root': map(string),
      nested: object({ a: string }, { not: nested }),
      'nested extensions': object({ a: string }, { allOf: [{ 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['a'] }], anyOf: [{ 'x-kubernetes-map-type': 'atomic' }] }),
      undeclared: object({ a: string }, { anyOf: [{ properties: { b: {}, a: { items: {} } } }], not: { properties: { metadata: {} } } }),
      metadata: object({ metadata: object({ labels: map(string) }), apiVersion: integer }),
      pattern: object({ a: { ...string, pattern: '+' } }),
      'lists of items': object({ a: { type: 'array', items: [string, string] } }),
      unsupported: object({ a: { ...string, $ref: '#/a' }, b: { ...array(string), uniqueItems: true }, c: { type: 'null' }, d: { ...anything, 'x-kubernetes-preserve-unknown-fields': false } }),
    }
    for (const [label, root] of Object.entries(roots)) {
      const { body } = await t.post(CRDS + DRY, crd(t, [version(undefined, { root })]), QUIET)
      for (const cause of body.details?.causes.map(({ field, message }) => `${field}: ${message}`).sort() ?? ['none']) t.see(label, cause.replaceAll('spec.validation.openAPIV3Schema', ''))
    }
  },

  async 'discovery gives the hash of the version that each resource is stored in'(t) {
    const pick = ({ resources }) => Object.fromEntries(resources.filter(({ name }) => !UNLIKE.test(name)).map(({ name, storageVersionHash }) => [name, storageVersionHash]))
    await t.get('/api/v1', { pick })
    for (const name of GROUPS)
      await t.get(`/apis/${name}/v1`, { pick })
    await establish(t, crd(t, [version(anything, { subresources: { status: {} } }), version(anything, { name: 'v2' })]))
    const wanted = Buffer.from(await crypto.subtle.digest('SHA-256', Buffer.from(`${group(t)}/v1/Widget`))).subarray(0, 8).toString('base64')
    t.mask(wanted, 'hash')
    for (const name of ['v1', 'v2']) await t.get(`/apis/${group(t)}/${name}`, { pick })
  },
  async 'the metrics tell of health checks and of the seats of each priority level'(t) {
    const slis = await t.get('/metrics/slis', { accept: '*/*', ...QUIET })
    t.see('slis', [slis.status, slis.text.match(/^# TYPE kubernetes.*/gm), /^kubernetes_healthcheck\{name="ping",type="readyz"\} 1$/m.test(slis.text)])
    const { text } = await t.get('/metrics', { accept: '*/*', ...QUIET })
    t.see('seats', [text.match(/^# TYPE apiserver_flowcontrol_nominal_limit_seats.*/m)?.[0], /^apiserver_flowcontrol_nominal_limit_seats\{priority_level="workload-low"\} [1-9]/m.test(text)])
  },
}
