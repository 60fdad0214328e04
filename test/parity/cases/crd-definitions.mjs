// What makes a CustomResourceDefinition valid.
import {
  anything, array, CRDS, crd, crdPath, DRY, group, install, integer, keyed, map, object, outcome, QUIET, ruled, schemas, set, string, updates,
  variants, version,
} from './_ext.mjs'

const PRESERVE = { 'x-kubernetes-preserve-unknown-fields': true }
const EMBEDDED = { 'x-kubernetes-embedded-resource': true }
const INT_OR_STRING = { 'x-kubernetes-int-or-string': true }
const versions = (...list) => ({ spec: { versions: list } })
const one = (rest, spec = anything) => versions(version(spec, rest))
const names = (names) => ({ spec: { names } })
const root = (schema, rest) => one({ root: schema, ...rest })
const hook = (webhook) => ({ spec: { conversion: { strategy: 'Webhook', webhook: { conversionReviewVersions: ['v1'], ...webhook } } } })
const url = (url) => hook({ clientConfig: { url } })
const service = (service) => hook({ clientConfig: { service } })

export default {
  async 'every name of a CRD is checked'(t) {
    await variants(t, CRDS, crd(t), {
      'no spec': { spec: null },
      'no group': { spec: { group: null } },
      'an upper-case group': { spec: { group: 'A.example.com' } },
      'no scope': { spec: { scope: null } },
      'no kind': names({ kind: null }),
      'no plural': names({ plural: null }),
      'bad names': names({ singular: 'A', kind: 'a b', listKind: '1', categories: ['ok', 'a.b'], shortNames: ['a', 'a', ''] }),
      'no name': { metadata: { name: null } },
      'a generated name': { metadata: { name: null, generateName: 'a' } },
      'no versions': versions(),
      'a bad first version': versions(version(anything, { name: 'V1', storage: true })),
      'a bad second version': versions(version(), version(anything, { name: '2' })),
      'a nameless version': versions(version(anything, { name: '', storage: true })),
      'none served': one({ served: false }),
      'a status': { status: { storedVersions: ['v9'], acceptedNames: { plural: 'A', kind: '' } } },
    })
  },

  async 'a protected group needs a URL or the word unapproved'(t) {
    const approved = (text) => ({ metadata: { annotations: { 'api-approved.kubernetes.io': text } } })
    await variants(t, CRDS, crd(t, undefined, { group: `${t.id}.kubernetes.io` }), {
      url: approved('https://example.com/1'), unapproved: approved('unapproved, sorry'), word: approved('yes'), path: approved('/a'), empty: approved(''),
    })
  },

  async 'a deprecation warning is short, printable and only on a deprecated version'(t) {
    const warning = (deprecationWarning) => one({ deprecated: true, deprecationWarning })
    await variants(t, CRDS, crd(t), {
      'not deprecated': one({ deprecationWarning: 'a' }), empty: warning(''), long: warning('a'.repeat(257)), 'two lines': warning('a\nb'), accented: warning('é a'),
    })
  },

  async 'conversion settings fit the strategy'(t) {
    await variants(t, CRDS, crd(t), {
      unknown: { spec: { conversion: { strategy: 'Magic' } } },
      'no strategy': { spec: { conversion: {} } },
      'None with a webhook': { spec: { conversion: { strategy: 'None', webhook: { conversionReviewVersions: ['v1'], clientConfig: { url: 'https://a' } } } } },
      'no webhook': { spec: { conversion: { strategy: 'Webhook' } } },
      'no client': hook({}),
      'neither url nor service': hook({ clientConfig: {} }),
      both: hook({ clientConfig: { url: 'https://a', service: { name: 'a', namespace: 'a' } } }),
      http: url('http://a'), query: url('https://a?b'), fragment: url('https://a#b'), user: url('https://u@a'), 'no host': url('https://'),
      'an empty service': service({}),
      'a bad port and path': service({ name: 'a', namespace: 'a', port: 0, path: 'a//B' }),
      'review versions': hook({ clientConfig: { url: 'https://a' }, conversionReviewVersions: ['v2', 'v2', 'V'] }),
      'a bad CA': hook({ clientConfig: { url: 'https://a', caBundle: 'YQ==' } }),
    })
    await t.post(CRDS + DRY, crd(t, undefined, service({ name: 'a', namespace: 'a' }).spec), { pick: ({ spec }) => spec.conversion })
  },

  async 'scale paths, columns and selectable fields are checked'(t) {
    const scale = (scale) => one({ subresources: { scale } })
    const columns = (...additionalPrinterColumns) => one({ additionalPrinterColumns })
    const fields = object({ a: string, n: { type: 'number' }, list: array(string), byName: map(string), 'x.y': string })
    const selectable = (...paths) => one({ selectableFields: paths.map((jsonPath) => ({ jsonPath })) }, fields)
    await variants(t, CRDS, crd(t), {
      'no paths': scale({}),
      'no dots': scale({ specReplicasPath: 'spec.a', statusReplicasPath: 'status.a', labelSelectorPath: 'a' }),
      'wrong halves': scale({ specReplicasPath: '.status.a', statusReplicasPath: '.spec.a', labelSelectorPath: '.metadata.a' }),
      'an empty column': columns({}),
      'a bad column': columns({ name: 'a', type: 'object', format: 'x', jsonPath: 'a' }),
      'a broken path': columns({ name: 'a', type: 'date', jsonPath: '.a[', priority: -1 }),
      'bad selectable fields': selectable('', 'spec.a', '.spec.none', '.spec.n', '.spec.list', '.spec.list[0]', '.metadata.name', ".spec['a']"),
      'a key of a map': selectable('.spec.byName.k'),
      twice: selectable('.spec.a', '.spec.a'),
      nine: selectable(...'abcdefghi'.split('').map((key) => `.spec.byName.${key}`)),
    })
  },

  async 'a fault is reported per version where the versions differ'(t) {
    const bad = { subresources: { scale: {} }, additionalPrinterColumns: [{}], selectableFields: [{ jsonPath: '.spec.none' }] }
    const [untyped, plain] = [object({ a: {} }), object({ a: string })]
    await variants(t, CRDS, crd(t), {
      'all differ': versions(version(untyped, bad), version(plain, { name: 'v2' })),
      'all agree': versions(version(untyped, bad), version(untyped, { name: 'v2', ...bad })),
      'schemas agree': versions(version(plain, bad), version(plain, { name: 'v2' })),
      'schemas differ': versions(version(plain, bad), version(object({ b: string }), { name: 'v2', ...bad })),
      'one has no schema': versions(version(), version(anything, { name: 'v2', served: false, schema: undefined })),
      'an empty schema': one({ schema: {} }),
    })
  },

  async 'the root of a schema has rules of its own'(t) {
    const status = { subresources: { status: {} } }
    await variants(t, CRDS, crd(t), {
      untyped: root({}),
      'only preserving': root(PRESERVE),
      'a string': root(string),
      'a string with status': root(string, status),
      nullable: root(object({}, { nullable: true })),
      'a map': root(map(string)),
      'anyOf with status': root(object({}, { anyOf: [{ required: ['a'] }] }), status),
      'a default': root(object({}, { default: {} })),
      embedded: root({ ...anything, ...EMBEDDED }),
      'mistyped headers': root(object({ kind: integer, apiVersion: integer, metadata: string })),
      'described metadata': root(object({ metadata: { type: 'object', description: 'a' } })),
      'required in metadata': root(object({ metadata: object({ name: string }, { required: ['name'] }) })),
      'a default name': root(object({ metadata: object({ name: { ...string, default: 'a' } }), kind: { ...string, default: 'A' } })),
      'metadata in anyOf': root(object({ metadata: { type: 'object' } }, { anyOf: [{ properties: { metadata: {} } }] })),
      'a field only in anyOf': root(object({ a: object({}) }, { anyOf: [{ properties: { b: {}, a: { properties: { c: {} }, items: {} } } }] })),
    })
  },

  async 'keywords and extensions must fit their place'(t) {
    await schemas(t, {
      'an unknown type': { type: 'text' },
      'the type null': { type: 'null' },
      id: { ...string, id: 'a' },
      $schema: { ...string, $schema: 'a' },
      definitions: { ...string, definitions: { a: string } },
      dependencies: { ...string, dependencies: { a: ['b'] } },
      additionalItems: array(string, { additionalItems: false }),
      tuple: array([string]),
      '$ref without a type': { $ref: '#/a' },
      'properties and true': object({ a: string }, { additionalProperties: true }),
      'properties and false': object({ a: string }, { additionalProperties: false }),
      'untyped values and items': object({ a: map({}), b: array({}) }),
      'preserve false': { type: 'object', 'x-kubernetes-preserve-unknown-fields': false },
      'int-or-string and the rest': { ...INT_OR_STRING, ...PRESERVE, ...EMBEDDED },
      'a typed int-or-string': { ...INT_OR_STRING, ...string },
      'int-or-string spelled out': { ...INT_OR_STRING, allOf: [{ anyOf: [integer, string] }, { pattern: 'a' }] },
      'int-or-string reversed': { ...INT_OR_STRING, anyOf: [string, integer] },
      'spelled out alone': { ...string, anyOf: [integer, string] },
      'a bare embedded': { type: 'object', ...EMBEDDED },
      'an embedded map': map(string, EMBEDDED),
      'an embedded string': { ...string, ...EMBEDDED, ...PRESERVE },
      'embedded in metadata': object({ metadata: object({ a: { ...anything, ...EMBEDDED } }), kind: integer }, EMBEDDED),
      'map types': object({ a: { ...string, 'x-kubernetes-map-type': 'x' }, b: { ...PRESERVE, 'x-kubernetes-map-type': 'atomic' } }),
      'everything in not': {
        ...string,
        not: {
          description: 'a', title: 'a', default: 'a', nullable: true, additionalProperties: true, pattern: '(', ...PRESERVE, ...EMBEDDED, ...INT_OR_STRING,
          'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['a'], 'x-kubernetes-map-type': 'atomic',
        },
      },
      'a rule in allOf': { ...string, allOf: [ruled({}, 'true')] },
      'deep in oneOf': object({ a: array(string) }, { oneOf: [{ properties: { a: { items: string }, b: {}, metadata: {} } }] }),
      'odd bounds': { ...integer, minimum: 2, maximum: 1, multipleOf: 0, minLength: -1, enum: ['a'] },
    })
  },

  async 'list types must fit their items'(t) {
    await schemas(t, {
      unknown: array(string, { 'x-kubernetes-list-type': 'bag' }),
      'on a string': { ...string, 'x-kubernetes-list-type': 'atomic' },
      'keys alone': array(anything, { 'x-kubernetes-list-map-keys': ['a'] }),
      'keys on a set': { ...set(string), 'x-kubernetes-list-map-keys': ['a'] },
      'a set of sets': set(set(string)),
      'a set of lists': set(array(string)),
      'a set of nullables': set({ ...string, nullable: true }),
      'a map of strings': keyed(string, 'a'),
      'a map without items': { ...keyed(string, 'a'), items: undefined },
      'an unknown key': keyed(object({ a: string }), 'b'),
      'a key twice': keyed(object({ a: string }), 'a', 'a'),
      'a nullable key': keyed(object({ a: { ...string, nullable: true } }, { nullable: true }), 'a'),
    })
  },

  async 'defaults are checked in depth'(t) {
    const type = { apiVersion: 'v1', kind: 'A' }
    const inMetadata = (fields) => object({ metadata: object(fields) }, EMBEDDED)
    await schemas(t, {
      'a bad field': object({ a: integer, b: array(integer) }, { default: { a: 'x', b: ['x'] } }),
      'a missing field': object({ a: integer }, { required: ['a'], default: {} }),
      'a missing field with a default': object({ a: { ...integer, default: 1 } }, { required: ['a'], default: {} }),
      'a null field': object({ a: integer }, { default: { a: null } }),
      'in items': array({ ...string, enum: ['a'], default: 'b' }),
      'in values': map({ ...string, default: 1 }),
      'a failed anyOf': { ...integer, anyOf: [{ minimum: 2 }], default: 1 },
      duplicates: { ...set(string), default: ['a', 'a'] },
      'an untyped resource': { ...anything, ...EMBEDDED, default: {} },
      'unknown metadata': { ...anything, ...EMBEDDED, default: { ...type, metadata: { other: 1 } } },
      'mistyped metadata': { ...anything, ...EMBEDDED, default: { ...type, metadata: { labels: 1 } } },
      'a bad name': inMetadata({ name: { ...string, default: 'a/b' } }),
      'a good name': inMetadata({ name: { ...string, default: 'a' } }),
      'in the values of labels': inMetadata({ labels: map({ ...string, default: 'a' }) }),
      'against a rule': ruled({ ...integer, default: 1 }, 'self > 1'),
      'against a transition rule': ruled({ ...integer, default: 1 }, 'self > oldSelf'),
    })
  },

  async 'an unknown format earns a warning'(t) {
    const formats = { a: { ...string, format: 'colour' }, b: { ...integer, format: 'int128' }, c: { ...integer, format: 'int32' }, d: { ...string, format: 'date-time' } }
    await t.post(CRDS + DRY, crd(t, [version(object(formats))]), { pick: () => undefined })
    await t.post(CRDS + DRY, crd(t, [version({ ...anything, format: 'a' }), version({ type: 'number', format: 'a' }, { name: 'v2' })]), { pick: () => undefined })
  },

  async 'an update keeps the group and plural, and status keeps its own rules'(t) {
    await install(t)
    await updates(t, crdPath(t) + DRY, {
      group: { spec: { group: `other.${group(t)}` } },
      plural: names({ plural: 'others' }),
      singular: names({ singular: 'other' }),
      preserveUnknownFields: { spec: { preserveUnknownFields: true } },
      'a bad CA': hook({ clientConfig: { url: 'https://a', caBundle: 'YQ==' } }),
    })
    await updates(t, `${crdPath(t)}/status${DRY}`, {
      'no stored versions': { status: { storedVersions: [] } },
      'an unknown stored version': { status: { storedVersions: ['v9'] } },
      'bad accepted names': { status: { acceptedNames: { plural: 'A' } } },
    })
    t.see('without a resourceVersion', outcome(await t.put(crdPath(t) + DRY, crd(t), QUIET)))
    const pick = ({ metadata, spec }) => [metadata.labels, metadata.generation, spec.scope]
    await t.patch(`${crdPath(t)}/status${DRY}`, 'merge', { metadata: { labels: { a: 'b' } }, spec: { scope: 'Cluster' } }, { pick })
    const columns = ({ columnDefinitions }) => columnDefinitions.map(({ name, type, priority }) => [name, type, priority])
    await t.get(crdPath(t), { accept: 'application/json;as=Table;v=v1;g=meta.k8s.io', pick: columns })
  },
}
