// Recorded with the feature gate on: see ../README.md.
import { apps, array, configMap, container, core, DRY, group, install, integer, keyed, map, merged, named, object, ownNamespace, pod, pods, QUIET, resourceRule, settle, string, table, variants, widget, workload, } from './_ext.mjs'
import { note } from './_notes.mjs'

const POLICIES = '/apis/admissionregistration.k8s.io/v1beta1/mutatingadmissionpolicies'
const BINDINGS = '/apis/admissionregistration.k8s.io/v1beta1/mutatingadmissionpolicybindings'
const applying = (expression) => ({ patchType: 'ApplyConfiguration', applyConfiguration: { expression } })
const patching = (expression) => ({ patchType: 'JSONPatch', jsonPatch: { expression } })
const setting = (data) => applying(`Object{data: ${data}}`)
const policy = (t, name, spec) =>
  named(`${t.id}-${name}`, { spec: merged({ matchConstraints: { namespaceSelector: ownNamespace(t), resourceRules: [resourceRule('configmaps')] }, reinvocationPolicy: 'Never', mutations: [setting('{"a": "b"}')] }, spec) })
const binding = (t, name, spec) => named(`${t.id}-${name}`, { spec: { policyName: `${t.id}-${name}`, ...spec } })
const data = (made) => made.data

async function bind(t, name, spec, bindingSpec) {
  await t.given(POLICIES, policy(t, name, spec))
  await t.given(BINDINGS, binding(t, name, bindingSpec))
}

/** Waits until the policies made so far hold, by making one more. */
async function inForce(t) {
  await bind(t, 'last', { matchConstraints: { resourceRules: [resourceRule('secrets')] }, mutations: [applying('Object{type: "mutated"}')] })
  await settle(t, core(t, 'secrets'), named('a'), ({ body }) => body.type === 'mutated')
}

/** Notes what each mutation makes of the object. */
async function mutations(t, path, rule, base, list, pick) {
  for (const [i, one] of list.entries())
    await bind(t, i, { matchConstraints: { resourceRules: [rule], objectSelector: { matchLabels: { n: `${i}` } } }, mutations: [one] })
  await inForce(t)
  for (const [i, one] of list.entries()) {
    // Kubernetes takes a while to learn the schema of a new kind.
    const answer = await settle(t, path, merged(base, { metadata: { labels: { n: `${i}` } } }), ({ status }) => status !== 503)
    note(t, (one.jsonPatch ?? one.applyConfiguration).expression, answer, pick)
  }
}

export default {
  async 'a mutating policy and its binding get defaults, a generation and a Table'(t) {
    await t.post(POLICIES + DRY, policy(t, 'a', { variables: [{ name: 'v', expression: '1' }], matchConditions: [{ name: 'c', expression: 'true' }] }), { managedFields: true })
    await t.post(BINDINGS + DRY, binding(t, 'a', { paramRef: { name: 'p', parameterNotFoundAction: 'Allow' }, matchResources: {} }), { managedFields: true })
    await bind(t, 'a', { paramKind: { apiVersion: 'v1', kind: 'ConfigMap' } }, { paramRef: { name: 'p', parameterNotFoundAction: 'Allow' } })
    for (const path of [POLICIES, BINDINGS]) {
      await table(t, `${path}/${t.id}-a`)
      await t.put(`${path}/${t.id}-a`, path === POLICIES ? policy(t, 'a') : binding(t, 'a'))
    }
    await t.patch(`${POLICIES}/${t.id}-a`, 'strategic', { spec: { failurePolicy: 'Ignore' } }, { pick: ({ metadata }) => metadata.generation })
    await t.get('/apis/admissionregistration.k8s.io/v1beta1', { pick: ({ resources }) => resources.filter(({ name }) => name.startsWith('mutating')).map(({ storageVersionHash, ...rest }) => rest) })
  },
  async 'the spec of a mutating policy has the same bytes in protobuf'(t) {
    await bind(t, 'a', { paramKind: { apiVersion: 'v1', kind: 'ConfigMap' }, matchConstraints: { namespaceSelector: null, resourceRules: [resourceRule('nothings')] }, variables: [{ name: 'v', expression: '1' }], matchConditions: [{ name: 'c', expression: 'true' }], mutations: [setting('{}'), patching('[JSONPatch{}]')] }, { policyName: 'zzzz', paramRef: { name: 'p', parameterNotFoundAction: 'Allow' }, matchResources: {} })
    for (const [path, first] of [[POLICIES, '\x0a\x0f\x0a\x02v1\x12\x09ConfigMap'], [BINDINGS, '\x0a\x04zzzz']]) {
      const { bytes } = await t.get(`${path}/${t.id}-a`, { accept: 'application/vnd.kubernetes.protobuf', ...QUIET })
      t.see(path, bytes.subarray(bytes.indexOf(first)).toString('base64'))
    }
  },
  async 'a mutating policy is refused at the field that is wrong'(t) {
    const of = (...list) => ({ spec: { mutations: list } })
    const operations = (...list) => ({ spec: { matchConstraints: { resourceRules: [resourceRule('configmaps', { operations: list })] } } })
    await variants(t, POLICIES, policy(t, 'a'), {
      'no mutations': of(),
      'no reinvocation': { spec: { reinvocationPolicy: null } },
      reinvocation: { spec: { reinvocationPolicy: 'Always' } },
      failure: { spec: { failurePolicy: 'Maybe' } },
      'no constraints': { spec: { matchConstraints: null } },
      'no rules': { spec: { matchConstraints: { resourceRules: [] } } },
      delete: operations('CREATE', 'DELETE'),
      'every operation': operations('*'),
      connect: operations('CONNECT'),
      'another operation': operations('READ'),
      'excluding delete': { spec: { matchConstraints: { excludeResourceRules: [resourceRule('pods', { operations: ['DELETE'] })] } } },
      'no type': of({}),
      'another type': of({ patchType: 'Merge' }),
      'no patch': of({ patchType: 'JSONPatch' }, { patchType: 'ApplyConfiguration' }),
      both: of({ ...applying('Object{}'), ...patching('[JSONPatch{}]') }, { ...patching('[JSONPatch{}]'), ...applying('Object{}') }),
      empty: of(applying(' '), patching('')),
      'a kind of params': { spec: { paramKind: { kind: 'A' } } },
      variable: { spec: { variables: [{ name: 'a b', expression: '1 +' }] } },
      'an object in a variable': { spec: { variables: [{ name: 'a', expression: 'Object.spec{a: 1}' }, { name: 'b', expression: 'jsonpatch.escapeKey("a")' }] } },
      'a variable in a condition': { spec: { variables: [{ name: 'a', expression: 'true' }], matchConditions: [{ name: 'c', expression: 'variables.a' }] } },
      'an object in a condition': { spec: { matchConditions: [{ name: 'c', expression: 'Object{} == Object{}' }] } },
      ...Object.fromEntries(
        ['1', '{"a": 1}', 'object', 'Object.spec{}', 'Other{}', 'Object{a: 1, a: 2}', 'Object{a: params.b}', 'Object{?a: optional.none()}', 'Object{?a: 1}', 'Object{"a": 1}', 'true ? Object{} : Object{a: 1}', 'Object{a: [Object.a{}, Object.b{}]}', 'Object{a: {"b": 1, "c": "d"}}', 'Object{a: Object.a{b: 1}.b,}', 'Object{a: authorizer.group("").resource("a").check("get").allowed()}', 'Object{namespace: 1}', 'Object{`a-b`: 1}', '[JSONPatch{}]'].map((text) => [`apply ${text}`, of(applying(text))]),
      ),
      ...Object.fromEntries(
        ['[]', 'JSONPatch{}', '[JSONPatch{other: 1}]', '[JSONPatch{op: 1}]', '[{"op": "add"}]', 'Object{}', 'object.a', 'true ? [JSONPatch{}] : []', 'object.a.map(a, JSONPatch{path: a})', '[JSONPatch{value: {"a": 1, "b": "c"}}]'].map((text) => [`patch ${text}`, of(patching(text))]),
      ),
    })
    await variants(t, BINDINGS, binding(t, 'a'), {
      'no policy': { spec: { policyName: null } },
      params: { spec: { paramRef: {} } },
      delete: { spec: { matchResources: { resourceRules: [resourceRule('pods', { operations: ['DELETE'] })] } } },
    })
  },
  async 'an apply configuration is merged into a pod by the keys of its lists'(t) {
    const spec = (fields) => applying(`Object{spec: Object.spec{${fields}}}`)
    await mutations(t, await pods(t), resourceRule('pods'), pod('a', { containers: [container({ args: ['a'] }), container({ name: 'd' })], nodeSelector: { a: 'b' } }), [
      spec('initContainers: [Object.spec.initContainers{name: "side", image: "side:1", restartPolicy: "Always"}]'),
      spec('containers: [Object.spec.containers{name: "e", image: "e:1"}]'),
      spec('containers: object.spec.containers.map(c, Object.spec.containers{name: c.name, env: [Object.spec.containers.env{name: "A", value: c.image}]})'),
      spec('containers: [Object.spec.containers{name: "d", resources: Object.spec.containers.resources{limits: {"cpu": "1000m"}}}]'),
      spec('containers: [Object.spec.containers{name: "c", args: ["b"]}]'),
      spec('containers: [Object.spec.containers{name: "d", args: ["b"]}]'),
      spec('containers: [Object.spec.containers{image: "e:1"}]'),
      spec('nodeSelector: {"c": "d"}'),
      spec('tolerations: [Object.spec.tolerations{key: "a", operator: "Exists"}]'),
      spec('activeDeadlineSeconds: 5, ?hostname: object.metadata.?name, ?subdomain: object.metadata.?generateName'),
      spec('activeDeadlineSeconds: "5"'),
      spec('activeDeadlineSeconds: -5'),
      spec('unknown: 1'),
      spec('securityContext: Object.other{runAsUser: 1}'),
      spec('securityContext: {"runAsUser": 1}'),
      spec('automountServiceAccountToken: null'),
      applying('Object{metadata: Object.metadata{labels: {"ns": namespaceObject.metadata.name, "op": request.operation}, finalizers: ["example.com/a"]}}'),
      applying('Object{metadata: Object.metadata{name: "b"}}'),
      applying('Object{metadata: Object.metadata{namespace: "default"}}'),
      applying('Object{metadata: Object.metadata{labels: {"a": object.missing}}}'),
      applying('Object{}'),
    ], ({ metadata: { name, labels, finalizers }, spec: { tolerations, ...rest } }) => ({ name, labels, finalizers, ...rest }))
  },
  async 'a JSON patch changes a ConfigMap, unless its test fails'(t) {
    const one = (fields) => patching(`[JSONPatch{${fields}}]`)
    await mutations(t, core(t, 'configmaps'), resourceRule('configmaps'), configMap('a', { k: 'v' }), [
      one('op: "add", path: "/data/b", value: "c"'),
      one('op: "add", path: "/metadata/labels/" + jsonpatch.escapeKey("example.com/a"), value: jsonpatch.escapeKey("~").size() == 2 ? "b" : "c"'),
      one('op: "remove", path: "/data/k"'),
      one('op: "remove", path: "/data/none"'),
      one('op: "replace", path: "/data", value: {"x": "y"}'),
      one('op: "replace", path: "/data", value: Object.data{x: "y"}'),
      one('op: "move", from: "/data/k", path: "/data/m"'),
      one('op: "copy", from: "/metadata/name", path: "/data/m"'),
      one('op: "add", path: "/data/b", value: 1'),
      one('op: "add", path: "/unknown", value: 1'),
      one('op: "add", path: "/binaryData", value: {"b": b"abc"}'),
      one('op: "add", path: "/data/b", value: duration("90s")'),
      one('op: "add", path: "/data/b", value: timestamp("2020-01-02T03:04:05Z")'),
      one('op: "add", path: "/data/b", value: quantity("1")'),
      one('op: "add", path: "/a/b/c", value: 1'),
      one('op: "other", path: "/data"'),
      one('op: "replace", path: "/kind", value: "Secret"'),
      one(''),
      patching('[JSONPatch{op: "add", path: "/data/b", value: "c"}, JSONPatch{op: "test", path: "/data/k", value: "other"}]'),
      patching('[JSONPatch{op: "test", path: "/data/k", value: "v"}, JSONPatch{op: "add", path: "/data/b", value: "c"}]'),
      patching('[JSONPatch{op: "test", path: "/data/none", value: "v"}, JSONPatch{op: "add", path: "/data/b", value: "c"}]'),
      patching('false ? [JSONPatch{}] : []'),
    ], ({ metadata, data, binaryData }) => ({ labels: metadata.labels, data, binaryData }))
  },
  async 'a mutation of a custom object follows its schema'(t) {
    const path = await install(t, object({ n: integer, list: keyed(object({ name: string, size: { ...integer, default: 1 } }), 'name'), atomic: array(string), map: map(string) }))
    const spec = (fields) => applying(`Object{spec: Object.spec{${fields}}}`)
    await mutations(t, path, resourceRule('widgets', { apiGroups: [group(t)] }), widget(t, 'a', { n: 1, list: [{ name: 'a' }] }), [
      spec('n: object.spec.n + 1, list: [Object.spec.list{name: "b"}], map: {"a": "b"}'),
      spec('atomic: ["a"]'),
      spec('unknown: 1'),
      patching('[JSONPatch{op: "add", path: "/spec/list/-", value: Object.spec.list{name: "b"}}]'),
      patching('[JSONPatch{op: "add", path: "/spec/n", value: "x"}]'),
      patching('[JSONPatch{op: "add", path: "/spec/unknown", value: 1}]'),
    ], ({ spec }) => spec)
  },
  async 'mutations run in order, with conditions, variables and parameters, and own nothing'(t) {
    const path = core(t, 'configmaps')
    for (const name of ['p', 'q']) await t.given(core(t, 'serviceaccounts'), named(name, { metadata: { labels: { param: 'yes' } } }))
    await bind(t, 'a', {
      paramKind: { apiVersion: 'v1', kind: 'ServiceAccount' },
      matchConditions: [{ name: 'c', expression: 'object.metadata.name != "skipped"' }],
      variables: [{ name: 'k', expression: 'object.data.k' }],
      mutations: [setting('{"k": string(object.data.k) + "1", string(params.metadata.name): "seen"}'), setting('{"k": string(variables.k) + "2", "old": oldObject == null ? "none" : "some"}')],
    }, { paramRef: { selector: { matchLabels: { param: 'yes' } }, parameterNotFoundAction: 'Deny' } })
    await inForce(t)
    await t.post(path, configMap('a', { k: '0' }), { managedFields: true })
    await t.post(path, configMap('skipped', { k: '0' }), { pick: data })
    await t.patch(`${path}/a`, 'merge', { data: { k: '9' } }, { pick: data })
  },
  async 'a mutation that fails refuses the request, unless its policy ignores failures'(t) {
    const only = (name, spec) => merged({ matchConstraints: { objectSelector: { matchLabels: { n: name } } } }, spec)
    const broken = [setting('{"before": "1"}'), setting('{"a": object.missing}'), setting('{"after": "1"}')]
    const condition = { matchConditions: [{ name: 'c', expression: 'object.missing == 1' }] }
    const params = { paramKind: { apiVersion: 'v1', kind: 'ServiceAccount' } }
    const specs = {
      fail: [{ mutations: broken }],
      ignore: [{ mutations: broken, failurePolicy: 'Ignore' }],
      condition: [condition],
      'ignored-condition': [{ ...condition, failurePolicy: 'Ignore' }],
      'no-params': [params, { paramRef: { name: 'none', parameterNotFoundAction: 'Deny' } }],
      'optional-params': [params, { paramRef: { name: 'none', parameterNotFoundAction: 'Allow' } }],
      'no-reference': [params],
      'no-kind': [{ paramKind: { apiVersion: 'v1', kind: 'Nothing' } }, { paramRef: { name: 'none', parameterNotFoundAction: 'Allow' } }],
    }
    for (const [name, [spec, bindingSpec]] of Object.entries(specs)) await bind(t, name, only(name, spec), bindingSpec)
    await inForce(t)
    for (const name of Object.keys(specs)) await t.post(core(t, 'configmaps') + DRY, configMap(name, {}, { labels: { n: name } }), { pick: data, prose: name === 'fail' })
  },
  async 'a policy that asks for it runs again after another has changed the object'(t) {
    const counting = (key) => ({ reinvocationPolicy: key === 'never' ? 'Never' : 'IfNeeded', mutations: [setting(`{"${key}": object.data.?${key}.orValue("") + "x"}`)] })
    for (const key of ['first', 'second', 'never']) await bind(t, key, counting(key))
    await bind(t, 'alone', { ...counting('alone'), matchConstraints: { resourceRules: [resourceRule('podtemplates')] }, mutations: [applying('Object{metadata: Object.metadata{labels: {"n": object.metadata.?labels.n.orValue("") + "x"}}}')] })
    await inForce(t)
    await t.post(core(t, 'configmaps') + DRY, configMap('a', { k: 'v' }), { pick: ({ data }) => ({ never: data.never, again: data.first === 'xx' || data.second === 'xx' }) })
    await t.post(core(t, 'podtemplates') + DRY, named('a', { template: { spec: { containers: [container()] } } }), { pick: ({ metadata }) => metadata.labels })
  },
  async 'the built-in plugins see what a policy has added, and a scale can be mutated'(t) {
    await bind(t, 'a', { matchConstraints: { resourceRules: [resourceRule('pods')] }, mutations: [applying('Object{spec: Object.spec{containers: [Object.spec.containers{name: "side", image: "side:1"}]}}')] })
    await bind(t, 'b', { matchConstraints: { resourceRules: [resourceRule('deployments/scale', { apiGroups: ['apps'] })] }, mutations: [patching('[JSONPatch{op: "add", path: "/spec/replicas", value: 7}]')] })
    await bind(t, 'c', { matchConstraints: { resourceRules: [resourceRule('configmaps', { operations: ['*'] })] } })
    await inForce(t)
    await t.post((await pods(t)) + DRY, pod('a', { automountServiceAccountToken: true }), { pick: ({ spec }) => spec.containers.map(({ name, volumeMounts }) => [name, volumeMounts?.length]) })
    await t.given(apps(t, 'deployments'), workload('a'))
    note(t, 'scale', await t.patch(apps(t, 'deployments/a/scale'), 'merge', { spec: { replicas: 2 } }, QUIET), ({ spec }) => spec)
    await t.given(core(t, 'configmaps'), configMap('a'))
    note(t, 'delete', await t.delete(core(t, 'configmaps/a'), undefined, QUIET))
  },
}
