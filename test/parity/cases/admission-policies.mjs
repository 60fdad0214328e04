// The admissionregistration kinds in detail, and the corners of policy evaluation.
import {
  ADMISSION, amend, CODE, configMap, core, DRY, enforce, eventually, grant, is, merged, named, outcome, pod, policy, policyBinding, QUIET, quotes, refused,
  resourceRule, rule, settle, table, updates, variants, warned, webhook, within,
} from './_ext.mjs'

const POLICIES = `${ADMISSION}/validatingadmissionpolicies`
const BINDINGS = `${ADMISSION}/validatingadmissionpolicybindings`
const MUTATING = `${ADMISSION}/mutatingwebhookconfigurations`
const VALIDATING = `${ADMISSION}/validatingwebhookconfigurations`
const PASSES = { validations: [{ expression: 'true' }] }
const FAILS = { validations: [{ expression: 'false' }] }
const PROSE = { prose: true }
const GENERATION = { pick: ({ metadata: { generation, labels }, status }) => ({ generation, labels, status }) }
const ACCOUNTS = { apiVersion: 'v1', kind: 'ServiceAccount' }
const saying = (expression, rest) => ({ validations: [{ expression: 'false', messageExpression: `'[[' + ${expression} + ']]'` }], ...rest })
const own = (t) => `?fieldSelector=metadata.name%3D${t.id}`

export default {
  async 'the rules of a webhook are validated'(t) {
    const ruled = (change) => ({ webhooks: [webhook(t, { rules: [merged(resourceRule('nothings'), change)] })] })
    const lists = [['*/*', 'a'], ['a', ''], ['a/*', 'a/b'], ['a/b', 'a/*'], ['*/c', 'd/c'], ['*', 'e'], ['e', '*'], ['*', 'e/f']]
    await variants(t, MUTATING, named(t.id), {
      empty: { webhooks: [webhook(t, { rules: [{}] })] },
      operations: ruled({ operations: ['*', 'PATCH'] }),
      groups: ruled({ apiGroups: ['*', 'a'] }),
      versions: ruled({ apiVersions: ['*', ''] }),
      scope: ruled({ scope: '' }),
      ...Object.fromEntries(lists.map((resources) => [resources.join(), ruled({ resources })])),
    })
  },

  async 'the other fields of a webhook are validated'(t) {
    const hook = (change) => ({ webhooks: [webhook(t, change)] })
    const at = (url) => hook({ clientConfig: { service: null, url } })
    const when = (...all) => hook({ matchConditions: all.map((expression, i) => ({ name: `c${i}`, expression })) })
    await variants(t, MUTATING, named(t.id), {
      empty: { webhooks: [{}] },
      none: { webhooks: [] },
      choices: hook({ failurePolicy: '', matchPolicy: 'x', reinvocationPolicy: 'x', sideEffects: 'Unknown', timeoutSeconds: 0 }),
      selectors: hook({ namespaceSelector: { matchLabels: { 'a b': 'c' } }, objectSelector: { matchExpressions: [{ key: 'a', operator: 'In' }] } }),
      versions: hook({ admissionReviewVersions: ['v1', 'v1', 'V2'] }),
      service: hook({ clientConfig: { service: { name: '', namespace: '', port: 0, path: 'a//B' } } }),
      both: hook({ clientConfig: { url: 'https://hook.invalid' } }),
      query: at('https://user@hook.invalid/?a=b#c'),
      'condition names': hook({ matchConditions: [{}, { name: 'a b', expression: 'true' }, { name: 'a', expression: ' ' }, { name: 'a', expression: 'true' }] }),
      'condition types': when('1', 'object.a', 'params.a == 1', 'variables.a == 1', "request.uid == ''"),
      'sound conditions': when("namespaceObject.metadata.name == request.namespace", "authorizer.path('/').check('get').allowed()"),
      'too many conditions': when(...Array(65).fill('true')),
    })
  },

  async 'the expressions of a policy are validated'(t) {
    const checking = (...validations) => ({ spec: { validations: validations.map((one) => ({ expression: 'true', ...one })) } })
    const annotating = (...auditAnnotations) => ({ spec: { validations: null, auditAnnotations } })
    const variables = (...pairs) => pairs.map(([name, expression]) => ({ name, expression }))
    await variants(t, POLICIES, policy(t, PASSES), {
      messages: checking({ message: ' ' }, { message: 'a\nb' }, { message: 'a\n' }, { expression: 'true\n&& true' }),
      messageExpressions: checking(...[' ', '1', 'object.a', "authorizer.path('/').check('get').reason()"].map((messageExpression) => ({ messageExpression }))),
      types: checking(...['', 'object.a', 'request.nothing', "namespaceObject.metadata.uid == ''"].map((expression) => ({ expression }))),
      reasons: checking({ reason: 'Unauthorized' }, { reason: '' }),
      annotations: annotating({}, { key: 'a b', valueExpression: '1' }, { key: 'a', valueExpression: 'null' }, { key: 'a', valueExpression: 'object.a' }),
      'a long annotation': annotating({ key: 'a', valueExpression: `'${'a'.repeat(5200)}'` }),
      'a string or null': annotating({ key: 'a', valueExpression: "has(object.data) ? 'a' : null" }),
      'many annotations': annotating(...Array.from({ length: 21 }, (_, i) => ({ key: `a${i}`, valueExpression: "''" }))),
      'variable names': { spec: { variables: variables(['', ''], ['a-b', '1'], ['in', '1'], ['a', '1'], ['a', '2']) } },
      'variable order': { spec: { variables: variables(['a', 'variables.b'], ['b', '1'], ['c', 'variables.a.x'], ['d', "variables.b + 'x'"]) } },
      'variable types': { spec: { variables: variables(['u', 'request.userInfo'], ['v', 'variables.u.x'], ['l', '[1]'], ['m', "variables.l[0] + 'x'"]) } },
      'variables in conditions': { spec: { variables: variables(['a', 'true']), matchConditions: [{ name: 'a', expression: 'variables.a' }] } },
    })
  },

  async 'the other fields of policies and bindings are validated'(t) {
    const kinds = [{}, { apiVersion: 'a/b/c', kind: 'a_b' }, { apiVersion: 'A_/1v', kind: 'A' }, { apiVersion: 'a/', kind: 'A' }]
    await variants(t, POLICIES, policy(t, PASSES), {
      empty: { spec: null },
      failurePolicy: { spec: { failurePolicy: '' } },
      exclusions: { spec: { matchConstraints: { matchPolicy: '', excludeResourceRules: [resourceRule('a', { resourceNames: ['a', 'a', 'a/b'] })] } } },
      ...Object.fromEntries(kinds.map((paramKind) => [JSON.stringify(paramKind), { spec: { paramKind } }])),
    })
    await variants(t, BINDINGS, policyBinding(t), {
      empty: { spec: null },
      names: { spec: { policyName: 'A_', validationActions: ['Audit', 'Audit', 'x'], paramRef: {} } },
      both: { spec: { paramRef: { name: 'a/b', namespace: 'A_', selector: { matchLabels: { 'a b': 'c' } }, parameterNotFoundAction: 'x' } } },
      rules: { spec: { matchResources: { resourceRules: [{}] } } },
    })
  },

  async 'generation follows the content, status has its own endpoint, and a PUT needs a resourceVersion'(t) {
    const kinds = [
      [POLICIES, policy(t, PASSES), { spec: { failurePolicy: 'Ignore' } }],
      [BINDINGS, policyBinding(t), { spec: { validationActions: ['Warn'] } }],
      [MUTATING, named(t.id), { webhooks: [webhook(t)] }],
      [VALIDATING, named(t.id), { webhooks: [webhook(t)] }],
    ]
    for (const [path, object, change] of kinds) {
      await t.given(path, object)
      await t.patch(`${path}/${t.id}`, 'merge', { metadata: { labels: { a: 'b' } } }, GENERATION)
      await t.patch(`${path}/${t.id}`, 'merge', change, GENERATION)
      t.see('unconditional', outcome(await t.put(`${path}/${t.id}`, object, QUIET)))
      await table(t, path + own(t))
    }
    const status = `${POLICIES}/${t.id}/status`
    await t.patch(status, 'merge', { metadata: { labels: { c: 'd' } }, spec: { failurePolicy: 'Fail' }, status: { observedGeneration: 2 } }, GENERATION)
    await t.patch(`${POLICIES}/${t.id}`, 'merge', { status: { observedGeneration: 7 } }, GENERATION)
    await updates(t, status, {
      warnings: { status: { typeChecking: { expressionWarnings: [{}, { fieldRef: 'spec.validations[0].expression', warning: 'w' }] } } },
      conditions: { status: { conditions: [{ type: 'A' }] } },
    })
    await t.delete(`${VALIDATING}/${t.id}`)
  },

  async 'tables show parameters'(t) {
    await t.given(POLICIES, policy(t, { ...PASSES, paramKind: ACCOUNTS }))
    await table(t, POLICIES + own(t))
    await t.given(BINDINGS, policyBinding(t, { policyName: 'none' }))
    const matchExpressions = [{ key: 'a', operator: 'In', values: ['b', 'c'] }, { key: 'd', operator: 'Exists' }]
    for (const paramRef of [{ name: 'a' }, { namespace: 'n' }, { name: null, selector: { matchLabels: { a: 'b', c: 'd' } } }, { selector: { matchLabels: null, matchExpressions } }]) {
      await amend(t, `${BINDINGS}/${t.id}`, { spec: { paramRef: { parameterNotFoundAction: 'Allow', ...paramRef } } })
      await table(t, BINDINGS + own(t))
    }
  },

  async 'only those who may read the parameters may refer to them'(t) {
    const author = rule('create', 'validatingadmissionpolicies validatingadmissionpolicybindings', { apiGroups: ['admissionregistration.k8s.io'] })
    const caller = await grant(t, [author, rule('get', 'serviceaccounts')], { cluster: true })
    const attempt = async (label, path, object) => t.see(label, outcome(await t.post(path + DRY, object, { ...caller, ...QUIET })))
    const name = `${t.id}-other`
    for (const kind of ['ServiceAccount', 'Secret', 'Unknown']) await attempt(kind, POLICIES, policy(t, { ...PASSES, paramKind: { apiVersion: 'v1', kind } }))
    await t.given(POLICIES, policy(t, { ...PASSES, paramKind: ACCOUNTS }))
    const referring = (paramRef, policyName = t.id) => policyBinding(t, { policyName, paramRef: { parameterNotFoundAction: 'Allow', ...paramRef } })
    await attempt('by name', BINDINGS, referring({ name: 'a' }))
    await attempt('by selector', BINDINGS, referring({ selector: {} }))
    await attempt('of no policy', BINDINGS, referring({ name: 'a' }, name))
  },

  async 'a denial is worded as in Kubernetes'(t) {
    const failing = (key, rest) => ({ expression: `!('${key}' in object.data)`, ...rest })
    const validations = [
      failing('plain'),
      failing('blank', { message: ' fallback ', messageExpression: "' '" }),
      failing('lines', { messageExpression: "'a\\nb'" }),
      failing('erring', { message: 'fallback', messageExpression: 'string(object.data.missing)' }),
      { expression: "!('error' in object.data) || object.data.missing == ''" },
      { expression: "!('variable' in object.data) || variables.broken == ''" },
    ]
    const path = await enforce(t, { validations, variables: [{ name: 'broken', expression: 'object.data.missing' }] })
    await settle(t, path, configMap('a', { plain: '' }), refused)
    for (const key of ['plain', 'blank', 'lines', 'erring', 'error', 'variable']) await t.post(path, configMap('a', { [key]: '' }), PROSE)
  },

  async 'every parameter that a selector finds must pass'(t) {
    for (const [name, set] of [['a', 'x'], ['b', 'x'], ['c', 'y']]) await t.given(core(t, 'serviceaccounts'), named(name, { metadata: { labels: { set } } }))
    const paramRef = { selector: { matchLabels: { set: 'x' } }, parameterNotFoundAction: 'Deny' }
    const path = await enforce(t, saying('params.metadata.name', { paramKind: ACCOUNTS }), { paramRef, validationActions: ['Warn', 'Audit'] })
    quotes(t, await settle(t, path, named('a'), warned))
    await amend(t, `${BINDINGS}/${t.id}`, { spec: { paramRef: { selector: { matchLabels: { set: 'z' } } } } })
    await settle(t, path, named('a'), refused)
    await t.post(path, named('a'), PROSE)
  },

  async 'params is null without a paramRef, and a cluster-scoped kind takes no namespace'(t) {
    const path = await enforce(t, saying('string(params == null)', { paramKind: { apiVersion: 'v1', kind: 'Namespace' } }))
    quotes(t, await settle(t, path, named('a'), refused))
    await amend(t, `${BINDINGS}/${t.id}`, { spec: { paramRef: { name: t.ns, parameterNotFoundAction: 'Deny' } } })
    quotes(t, await settle(t, path, named('a'), ({ body }) => body.message.includes('[[false]]')))
    await amend(t, `${BINDINGS}/${t.id}`, { spec: { paramRef: { namespace: t.ns } } })
    await settle(t, path, named('a'), ({ body }) => body.message.includes('cluster-scoped'))
    await t.post(path, named('a'), PROSE)
  },

  async 'an unknown paramKind denies, unless failures are ignored'(t) {
    const path = await enforce(t, { ...PASSES, paramKind: { apiVersion: 'nowhere.example.com/v1', kind: 'Nothing' } }, { validationActions: ['Warn'] })
    await settle(t, path, named('a'), refused)
    await t.post(path, named('a'), PROSE)
    await amend(t, `${POLICIES}/${t.id}`, { spec: { failurePolicy: 'Ignore' } })
    await settle(t, path, named('a'), is(201))
  },

  async 'errors follow the actions of the binding, but that of an audit annotation denies'(t) {
    const path = await enforce(t, {
      matchConditions: [{ name: 'a', expression: "object.metadata.name != 'condition' || object.missing == 1" }],
      validations: [{ expression: "object.metadata.name != 'validation' || object.missing == 1" }],
      auditAnnotations: [{ key: 'a', valueExpression: "object.metadata.name == 'annotation' ? string(object.missing) : ''" }],
    }, { validationActions: ['Warn'] })
    await settle(t, path, named('validation'), warned)
    for (const name of ['condition', 'validation', 'annotation', 'fine']) await t.post(path, named(name), CODE)
  },

  async 'resourceNames, exclusions and the rules of a binding narrow a policy'(t) {
    const matchConstraints = {
      resourceRules: [resourceRule('configmaps', { resourceNames: ['a', 'b', 'c'] }), resourceRule('secrets')],
      excludeResourceRules: [resourceRule('*', { resourceNames: ['b'] })],
    }
    const matchResources = { resourceRules: [resourceRule('configmaps')], excludeResourceRules: [resourceRule('*', { resourceNames: ['c'] })] }
    const path = await enforce(t, { ...FAILS, matchConstraints }, { matchResources })
    await settle(t, path, named('a'), refused)
    for (const name of ['a', 'b', 'c', 'd']) await t.post(path, named(name), CODE)
    await t.post(core(t, 'secrets'), named('a'), CODE)
  },

  async 'the authorizer answers for the user, a service account and a path'(t) {
    const caller = await grant(t, [rule('create', 'configmaps'), rule('get', 'secrets', { resourceNames: ['s'] })])
    const secret = (name) => `.group('').resource('secrets').namespace(request.namespace).name('${name}').check('get')`
    const checks = [
      "authorizer.requestResource.check('create')", "authorizer.requestResource.check('delete')", `authorizer${secret('s')}`, `authorizer${secret('t')}`,
      `authorizer.serviceAccount(request.namespace, 'default')${secret('s')}`, "authorizer.path('/healthz').check('get')",
    ]
    const variables = checks.map((check, i) => ({ name: `v${i}`, expression: `${check}.allowed()` }))
    const validations = checks.map((_, i) => ({ expression: `variables.v${i}`, message: `[[${i}]]` }))
    const path = await enforce(t, { variables, validations }, { validationActions: ['Warn'] })
    await settle(t, path, named('a'), warned)
    quotes(t, await t.post(path, named('a'), { ...caller, ...CODE }))
  },

  async 'an expression that costs too much is an error'(t) {
    const loops = 'object.metadata.finalizers.all(a, object.metadata.finalizers.all(b, object.metadata.finalizers.all(c, a != "")))'
    const path = await enforce(t, { validations: [{ expression: `!has(object.metadata.finalizers) || ${loops}` }] })
    const holding = (length) => named('a', { metadata: { finalizers: Array.from({ length }, (_, i) => `example.com/f${i}`) } })
    await settle(t, path, holding(100), refused)
    await t.post(path + DRY, holding(100), PROSE)
    await t.post(path + DRY, holding(10), CODE)
  },

  async 'a namespace has no namespaceObject, is selected by its own labels, and holds its own parameters'(t) {
    await t.given(core(t, 'serviceaccounts'), named('p'))
    const facts = "string(namespaceObject == null) + ' ' + request.namespace + ' ' + params.metadata.name"
    const matchConstraints = { resourceRules: [resourceRule('namespaces', { operations: ['UPDATE'] })], objectSelector: { matchLabels: { a: 'b' } } }
    await enforce(t, saying(facts, { matchConstraints, paramKind: ACCOUNTS }), { paramRef: { name: 'p', parameterNotFoundAction: 'Allow' } })
    const label = () => t.patch(`/api/v1/namespaces/${t.ns}${DRY}`, 'merge', { metadata: { labels: { a: 'b' } } }, QUIET)
    quotes(t, await eventually(label, ({ body }) => body.message?.includes('[[')))
  },

  async 'a policy sees an equivalent version'(t) {
    const resourceRules = [resourceRule('horizontalpodautoscalers', { apiGroups: ['autoscaling'], apiVersions: ['v2'] })]
    const facts = "request.kind.version + request.requestKind.version + request.resource.version + string(object.spec.metrics[0].resource.target.averageUtilization)"
    await enforce(t, saying(facts, { matchConstraints: { resourceRules } }))
    const spec = { scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'd' }, maxReplicas: 2, targetCPUUtilizationPercentage: 40 }
    quotes(t, await settle(t, within(t, 'autoscaling/v1', 'horizontalpodautoscalers'), named('h', { spec }), refused))
  },

  async 'events of both groups are equivalent'(t) {
    await enforce(t, saying('object.apiVersion + object.message', { matchConstraints: { resourceRules: [resourceRule('events')] } }))
    const event = named('e', {
      eventTime: '2020-01-02T03:04:05.000000Z', reportingController: 'example.com/c', reportingInstance: 'i', action: 'A', reason: 'R', type: 'Normal',
      note: 'noted', regarding: { namespace: t.ns },
    })
    quotes(t, await settle(t, within(t, 'events.k8s.io/v1', 'events'), event, refused))
  },

  async 'a policy sees the whole namespace, the options, a generated name and a connection'(t) {
    await amend(t, `/api/v1/namespaces/${t.ns}`, { metadata: { annotations: { a: 'b' } } })
    await t.until(core(t, 'serviceaccounts/default'), is(200))
    await t.given(core(t, 'pods'), pod('p'))
    const facts = [
      'namespaceObject.metadata.annotations.a', 'namespaceObject.status.phase', 'request.operation', 'object.kind', 'string(size(request.name))',
      "request.?options.?kind.orValue('none')", "request.?subResource.orValue('none')",
    ]
    const resourceRules = [resourceRule('configmaps'), resourceRule('pods/exec', { operations: ['CONNECT'] })]
    const path = await enforce(t, saying(facts.join(" + ' ' + "), { matchConstraints: { resourceRules } }))
    quotes(t, await settle(t, path, { metadata: { generateName: 'g-' } }, ({ body }) => body.message?.includes('[[')))
    const answer = await t.get(core(t, 'pods/p/exec?command=ls&stdout=1'))
    quotes(t, answer)
  },
}
