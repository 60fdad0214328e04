// The finer points of custom objects.
import {
  amend, anything, array, CODE, condition, CONTENT, CRDS, crd, crdPath, DRY, establish, group, HOLD, install, integer, is, keyed, map, NAMES, object,
  outcome, QUIET, RELEASE, ruled, SPEC, STATUS, set, settle, specs, string, table, updates, version, widget, widgets,
} from './_ext.mjs'

const WITH_STATUS = { subresources: { status: {} } }
const SCALE = { specReplicasPath: '.spec.size', statusReplicasPath: '.status.size', labelSelectorPath: '.status.selector' }
const GENERATION = { pick: ({ apiVersion, metadata, spec, status }) => ({ apiVersion, generation: metadata.generation, spec, status }) }

export default {
  async 'a failed junctor is blamed on no field, beside the faults of its nearest alternative'(t) {
    await install(t, object({
      one: object({ a: integer, b: integer }, { oneOf: [{ required: ['a'] }, { required: ['b'] }] }),
      any: object({ a: string }, { anyOf: [{ required: ['x', 'y'] }, { properties: { a: { maxLength: 1 } } }] }),
      all: { ...integer, allOf: [{ minimum: 1 }, { multipleOf: 2 }] },
      not: { ...string, not: { enum: ['x'] } },
    }))
    await specs(t, [{ one: {} }, { one: { a: 1, b: 1 } }, { any: { a: 'xx' } }, { all: 3 }, { not: 'x' }])
  },

  async 'odd values meet the schema'(t) {
    const path = await install(t, object({
      n: integer, x: { type: 'number', multipleOf: 0.1 }, choice: { ...string, nullable: true, enum: ['a'] },
      open: map(true), closed: map(false), sets: map(set(string)), list: keyed(object({ k: string }), 'k'),
      kept: array(object({ k: object({}) }), { 'x-kubernetes-preserve-unknown-fields': true }),
    }))
    await specs(t, [
      { n: 1.5 }, { n: 1e19 }, { n: { a: 1 } }, { x: 0.3 }, { x: 0.35 }, { choice: null }, { closed: { a: 1 } }, { sets: { a: ['x', 'x', 'x'] } },
      { list: [{}, {}, 1] }, { list: [{ k: 'a' }, null, { k: 'a' }] },
    ])
    await t.post(path, widget(t, 'a', { open: { a: { b: 1 }, c: 1, d: null }, kept: [{ x: 1, k: { y: 1 } }] }), SPEC)
    const exact = JSON.stringify(widget(t, 'b', { n: 0 })).replace('"n":0', '"n":9007199254740993')
    t.see('exact', (await t.post(path, exact, QUIET)).text.includes('9007199254740993'))
  },

  async 'the headers of an embedded resource are decoded, then validated'(t) {
    await install(t, { ...anything, 'x-kubernetes-embedded-resource': true })
    const type = { apiVersion: 'v1', kind: 'A' }
    await specs(t, [
      { apiVersion: 1, kind: 'A' }, { apiVersion: '', kind: '' }, { apiVersion: 'a/b/c', kind: 'a b' }, { ...type, metadata: { labels: 1 } },
      { ...type, metadata: { name: 'a/b', namespace: 'A' } }, { ...type, metadata: { name: 'A_' } },
    ])
  },

  async 'status is validated where it is written'(t) {
    const root = object({ spec: object({ a: string }), status: ruled(object({ n: { ...integer, minimum: 0 }, phase: { ...string, default: 'New' } }, { default: {} }), '!has(self.n) || self.n != 7') })
    const path = await install(t, anything, { root, ...WITH_STATUS })
    await t.post(path, widget(t, 'a', {}, { status: { n: -1 } }), CONTENT)
    await t.get(`${path}/a`, CONTENT)
    await updates(t, `${path}/a/status`, { negative: { status: { n: -1 } }, seven: { status: { n: 7 } }, 'a bad spec': { spec: { a: 1 }, status: { n: 1 } } })
    await updates(t, `${path}/a`, { 'a bad status': { status: { n: -1 } }, 'another kind': { kind: 'Gadget' } })
    await t.patch(`${path}/a/status`, 'merge', { status: null, metadata: { finalizers: [HOLD] } }, { pick: ({ metadata, status }) => [metadata.finalizers, status] })
  },

  async 'what a Scale shows must fit it'(t) {
    const path = await install(t, anything, { subresources: { status: {}, scale: SCALE } })
    await specs(t, [{ size: 'a' }, { size: 1.5 }, { size: 2 ** 31 }])
    await t.given(path, widget(t, 'a', {}))
    await updates(t, `${path}/a/status`, { negative: { status: { size: -1 } }, selector: { status: { selector: 1 } } })
    t.see('without replicas', (await t.get(`${path}/a/scale`, QUIET)).status)
    await t.patch(`${path}/a/scale`, 'merge', { spec: { replicas: 2 } })
    await t.patch(`${path}/a/scale`, 'merge', { spec: { replicas: 0 } }, SPEC)
    await t.get(`${path}/a`, GENERATION)
  },

  async 'a cell is empty unless the value fits its column'(t) {
    const additionalPrinterColumns = ['string', 'integer', 'number', 'boolean', 'date'].map((type) => ({ name: type, type, jsonPath: '.spec.v' }))
    const path = await install(t, anything, { additionalPrinterColumns })
    for (const [i, v] of ['x', 1, 1.5, true, { a: [1] }, [1, 'a'], ''].entries()) await t.given(path, widget(t, `w${i}`, { v }))
    await table(t, path)
  },

  async 'a deprecated version names its successor, and a bare finalizer earns a warning'(t) {
    const old = (name) => version(anything, { name, deprecated: true })
    await establish(t, crd(t, [version(), old('v1beta1'), old('v2')]))
    for (const name of ['v1beta1', 'v2']) t.see(name, (await t.get(widgets(t, name), QUIET)).headers.warning)
    await t.post(widgets(t) + DRY, widget(t, 'a', {}, { metadata: { finalizers: ['bare', HOLD, 'orphan'] } }), CODE)
  },

  async 'a write through another version is stored under the storage schema'(t) {
    const v1 = version(object({ a: string, d: { ...string, default: 'one' } }))
    const v2 = version(object({ a: string, b: string, d: string, e: { ...string, default: 'two' } }), { name: 'v2' })
    await establish(t, crd(t, [v1, v2]))
    await t.post(widgets(t, 'v2'), widget(t, 'a', { a: 'x', b: 'y' }, { apiVersion: `${group(t)}/v2` }), GENERATION)
    for (const name of ['v1', 'v2']) await t.get(`${widgets(t, name)}/a`, GENERATION)
    await t.patch(`${widgets(t, 'v2')}/a`, 'merge', { spec: { a: 'z' } }, GENERATION)
    const apply = (name, manager, a) =>
      t.patch(`${widgets(t, name)}/b?fieldManager=${manager}`, 'apply', widget(t, 'b', { a }, { apiVersion: `${group(t)}/${name}` }), SPEC)
    await apply('v1', 'one', 'x')
    await apply('v2', 'two', 'y')
  },

  async 'objects outlast a change of the storage version'(t) {
    const path = await install(t)
    await t.given(path, widget(t, 'a', { n: 1 }))
    await amend(t, crdPath(t), { spec: { versions: [version(anything, { storage: false }), version(anything, { name: 'v2', storage: true })] } })
    await t.until(widgets(t, 'v2'), is(200))
    await t.given(path, widget(t, 'b', { n: 2 }))
    for (const name of ['v1', 'v2']) await t.get(widgets(t, name), { pick: ({ items }) => items.map(GENERATION.pick) })
  },

  async 'a field that leaves the schema is pruned on reading'(t) {
    const path = await install(t, object({ a: string, b: string }))
    await t.given(path, widget(t, 'a', { a: 'x', b: 'y' }))
    await amend(t, crdPath(t), { spec: { versions: [version(object({ a: string }))] } })
    await t.until(`${path}/a`, ({ body }) => !body.spec.b)
    await t.patch(`${path}/a`, 'merge', { metadata: { labels: { a: 'b' } } }, GENERATION)
  },

  async 'a field made selectable later finds the objects that exist'(t) {
    const spec = object({ colour: string })
    const path = await install(t, spec)
    for (const colour of ['red', 'blue']) await t.given(path, widget(t, colour, { colour }))
    await amend(t, crdPath(t), { spec: { versions: [version(spec, { selectableFields: [{ jsonPath: '.spec.colour' }] })] } })
    await t.until(`${path}?fieldSelector=spec.colour%3Dred`, is(200))
    for (const selector of ['%3Dred', '!%3Dred']) await t.get(`${path}?fieldSelector=spec.colour${selector}`, NAMES)
  },

  async 'a change of the CRD ends watches on its objects'(t) {
    const path = await install(t)
    const watch = await t.watch(`${path}?watch=true`)
    await amend(t, crdPath(t), { spec: { versions: [version(object({ a: string }))] } })
    await watch.take(1)
  },

  async 'a tightened list-map excuses only the items that did not change'(t) {
    const list = (n) => object({ list: keyed(object({ k: string, n }), 'k') })
    const path = await install(t, list(integer))
    await t.given(path, widget(t, 'a', { list: [{ k: 'a', n: 5 }] }))
    await amend(t, crdPath(t), { spec: { versions: [version(list({ ...integer, maximum: 1 }))] } })
    await settle(t, path, widget(t, 'b', { list: [{ k: 'a', n: 5 }] }), is(422))
    await updates(t, `${path}/a`, { moved: { spec: { list: [{ k: 'b', n: 1 }, { k: 'a', n: 5 }] } }, changed: { spec: { list: [{ k: 'a', n: 6 }] } } })
  },

  async 'an established CRD that asks for a taken short name stays served under its old names'(t) {
    await establish(t, crd(t, undefined, { names: { shortNames: [t.id] } }))
    await establish(t, crd(t, undefined, { names: { plural: 'gadgets', kind: 'Gadget' } }))
    const second = `${CRDS}/gadgets.${group(t)}`
    await amend(t, second, { spec: { names: { shortNames: [t.id], categories: [t.id] } } })
    await t.until(second, ({ body }) => condition(body, 'NamesAccepted').status === 'False')
    await t.get(second, STATUS)
    await t.get(`/apis/${group(t)}/v1/gadgets`, NAMES)
  },

  async 'a CRD in a protected group reports its approval'(t) {
    const definition = crd(t, undefined, { group: `${t.id}.k8s.io` })
    definition.metadata.annotations = { 'api-approved.kubernetes.io': 'unapproved' }
    await establish(t, definition)
    const type = 'KubernetesAPIApprovalPolicyConformant'
    t.see('condition', condition((await t.until(`${CRDS}/${definition.metadata.name}`, ({ body }) => condition(body, type))).body, type))
  },

  async 'a CRD with a finalizer of its own reports that its objects are gone'(t) {
    const path = await install(t)
    await t.given(path, widget(t, 'a', {}))
    await amend(t, crdPath(t), { metadata: { finalizers: [HOLD] } })
    await t.delete(crdPath(t), undefined, { pick: ({ metadata }) => ({ ...metadata, resourceVersion: undefined }) })
    const { body } = await t.until(crdPath(t), ({ body }) => body.metadata.finalizers.length === 1)
    t.see('condition', condition(body, 'Terminating'))
    await t.delete(crdPath(t), undefined, { pick: ({ metadata }) => metadata.finalizers })
    await t.patch(crdPath(t), 'merge', RELEASE, CODE)
    await t.until(crdPath(t), is(404))
  },

  async 'a custom resource speaks no protobuf'(t) {
    const path = await install(t)
    const protobuf = 'application/vnd.kubernetes.protobuf'
    t.see('accept', outcome(await t.get(path, { accept: protobuf, ...QUIET })).status)
    t.see('accept either', (await t.get(path, { accept: `${protobuf},application/json`, ...QUIET })).status)
  },
}
