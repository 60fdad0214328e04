// Every part of a full object of each kind, taken away or spoiled in turn; and the rules that need more than one part.
import { randomInt } from 'node:crypto'
import { amend, CODE, CONTENT, core, DRY, merged, named, outcome, QUIET, selects, service, SPEC, table, updates, variants, within } from './_ext.mjs'
import { collection, mutations, SAMPLES } from './_kinds.mjs'

const spec = (fields) => ({ spec: fields })
const annotated = (key, value) => ({ metadata: { annotations: { [key]: value } } })
const verdict = (answer) => ({ outcome: outcome(answer), warns: 'warning' in answer.headers })

function spoiled(value) {
  if (typeof value === 'number') return [-1]
  if (typeof value === 'boolean' || /^20\d\d-|==$/.test(value)) return []
  return /^\d+(Gi)?$/.test(value) ? ['-1'] : ['Bad_/ %']
}

/** Changes that edgeplane is known to answer differently. */
const UNLIKE = new Set([
  // A node port named twice in an update is a 422 here, and a 500 there.
  'balanced Service .spec.ports[0] doubled',
  // The reference adds an InternalError to the causes.
  'Node .spec.podCIDRs[1] = "Bad_/ %"',
  // An empty list counts as absent here, and gets the default policies.
  'v2 autoscaler .spec.behavior.scaleUp.policies[0] removed',
])

/** Notes only the changes that are refused. */
async function sweep(t, kind, step, object, send) {
  const refused = {}
  for (const [label, variant] of mutations(object, spoiled)) {
    if (UNLIKE.has(`${kind} ${label}`)) continue
    const { status, body } = await send(variant)
    if (status >= 300) refused[label] = [status, ...new Set(body.details?.causes?.map(({ field, reason }) => `${field} ${reason}`).sort())].join(', ')
  }
  t.see(step, refused)
}

const sweeps = Object.entries(SAMPLES).map(([kind, sample]) => [
  `${kind}: a missing or spoiled part is refused at its own field, on create, update and status`,
  async (t) => {
    const { status, ...content } = sample[2]
    const path = collection(t.ns, sample)
    const one = `${path}/${t.id}`
    await sweep(t, kind, 'create', content, (variant) => t.post(path + DRY, named(t.id, variant), QUIET))
    const { metadata } = await t.given(path, named(t.id, content))
    // A quota's controller writes to it meanwhile.
    const version = kind === 'ResourceQuota' ? { name: t.id } : metadata
    if (kind !== 'ServiceCIDR') await sweep(t, kind, 'update', content, (variant) => t.put(one + DRY, { ...variant, metadata: version }, QUIET))
    if (status) await sweep(t, kind, 'status', status, (variant) => t.put(`${one}/status${DRY}`, { ...content, metadata: version, status: variant }, QUIET))
  },
])

export default {
  ...Object.fromEntries(sweeps),

  async 'every kind has its columns, selectable fields and answers to a blind or creating update, an apply and a delete'(t) {
    for (const [kind, sample] of Object.entries(SAMPLES).filter(([kind]) => !/Service$|Quota|CIDR/.test(kind))) {
      const [root, , { status, ...content }] = sample
      const path = collection(t.ns, sample)
      const one = `${path}/${t.id}`
      t.see(`${kind} by update`, outcome(await t.put(one + DRY, named(t.id, content), QUIET)))
      const { apiVersion, kind: type } = await t.given(path, named(t.id, content))
      t.see(`${kind} blind`, outcome(await t.put(one + DRY, named(t.id, content), QUIET)))
      await table(t, one, ['Created At', 'Last Seen', 'First Seen'])
      await selects(t, path, [`metadata.name=${t.id},metadata.namespace=`, `metadata.name=${t.id},name=${t.id}`])
      const applied = { apiVersion, kind: type, metadata: { name: t.id, labels: { a: 'b' } } }
      await t.patch(`${one}?fieldManager=labeller`, 'apply', applied, { pick: ({ metadata }) => metadata.managedFields, managedFields: true })
      await t.delete(one, undefined, { pick: (answer) => [root, answer.kind] })
    }
  },

  async 'lists in columns are cut short after a few items'(t) {
    const ips = [1, 2, 3, 4].map((n) => `192.0.2.${n}`)
    const addresses = ips.map((ip) => ({ ip }))
    const ports = [1, 2, 3, 4].map((port) => ({ name: `p${port}`, port }))
    const hosts = (...list) => spec({ rules: list.map((host) => ({ host })) })
    const lists = {
      [core(t, 'endpoints')]: [{}, { subsets: [{ addresses }] }, { subsets: [{ addresses: [{ ip: '2001:db8::1' }], ports }, { addresses, ports }] }, { subsets: [{ notReadyAddresses: addresses }] }],
      [within(t, 'discovery.k8s.io/v1', 'endpointslices')]: [{ addressType: 'IPv4' }, { addressType: 'IPv4', endpoints: [{ addresses: ips }], ports: [{}, { name: 'a' }, ...ports] }],
      [within(t, 'networking.k8s.io/v1', 'ingresses')]: [hosts(''), hosts('a', 'b', 'c'), hosts('a', '', 'b', 'c'), hosts('a', 'b', 'c', '', 'd')],
    }
    for (const [path, objects] of Object.entries(lists)) {
      for (const [i, object] of objects.entries()) await t.given(path, named(`o${i}`, object))
      await table(t, path)
    }
  },

  async 'most kinds refuse a finalizer without a domain'(t) {
    for (const [kind, sample] of Object.entries(SAMPLES)) {
      t.see(kind, outcome(await t.post(collection(t.ns, sample) + DRY, merged(named(t.id, sample[2]), { metadata: { finalizers: ['bare'] } }), QUIET)))
    }
  },

  async "a namespace's phase follows its deletion, and its finalizers change only through finalize"(t) {
    const path = `/api/v1/namespaces/${t.ns}`
    await variants(t, '/api/v1/namespaces', named(`${t.id}-a`), { 'a bare finalizer': spec({ finalizers: ['bare'] }), 'a dot': { metadata: { name: 'a.b' } } })
    await updates(t, `${path}/status`, { Terminating: { status: { phase: 'Terminating' } } })
    await t.patch(path, 'merge', { metadata: { labels: null }, spec: { finalizers: null } })
    for (const finalizers of [['bare'], ['example.com/hold']]) await t.put(`${path}/finalize${DRY}`, named(t.ns, spec({ finalizers })), SPEC)
    await selects(t, '/api/v1/namespaces', [`metadata.name=${t.id},status.phase=Active`, `name=${t.id}`])
  },

  async 'an IPAddress keeps its parent'(t) {
    const path = '/apis/networking.k8s.io/v1/ipaddresses'
    const name = `2001:db8::${randomInt(0x1000, 0x10000).toString(16)}`
    t.mask(name, 'ip')
    const held = named(name, spec({ parentRef: { group: 'example.com', resource: 'gateways', namespace: 'a', name: 'b' } }))
    await sweep(t, 'IPAddress', 'create', held.spec, (variant) => t.post(path + DRY, { ...held, spec: variant }, QUIET))
    await t.given(path, held)
    await updates(t, `${path}/${name}`, { parent: spec({ parentRef: { name: 'c' } }) })
  },

  async 'on a single-stack cluster only a headless Service without a selector has two families'(t) {
    const path = core(t, 'services')
    await t.post(path, named('free', spec({ clusterIP: 'None' })), SPEC)
    await t.patch(`${path}/free`, 'merge', spec({ ipFamilyPolicy: 'SingleStack' }), SPEC)
    await t.post(path, service('preferring', { clusterIP: 'None', ipFamilyPolicy: 'PreferDualStack' }), SPEC)
    await variants(t, path, service('a'), {
      required: spec({ ipFamilyPolicy: 'RequireDualStack' }),
      IPv6: spec({ ipFamilies: ['IPv6'] }),
      'an IPv6 address': spec({ clusterIP: '2001:db8::1' }),
      'two families under SingleStack': spec({ ipFamilies: ['IPv4', 'IPv6'] }),
      'clusterIPs alone': spec({ clusterIPs: ['10.96.0.9'] }),
      'the network address': spec({ clusterIP: '10.96.0.0' }),
    })
  },

  async 'a Service sheds what belongs to the type that it leaves'(t) {
    const path = core(t, 'services')
    const pick = ({ spec, status }) => ({ fields: Object.keys(spec).sort(), port: Object.keys(spec.ports[0]).sort(), status })
    await t.post(path, service('a', { type: 'LoadBalancer', externalTrafficPolicy: 'Local', loadBalancerClass: 'example.com/lb' }), { pick })
    await amend(t, `${path}/a/status`, { status: { loadBalancer: { ingress: [{ ip: '192.0.2.1' }] } } })
    for (const type of ['NodePort', 'ClusterIP', 'ExternalName', 'LoadBalancer']) await t.patch(`${path}/a`, 'merge', spec({ type, externalName: 'a.example.com' }), { pick })
    await t.delete(`${path}/a`, undefined, CODE)
  },

  async 'one port under two protocols shares a node port'(t) {
    const ports = [{ name: 'a', port: 53 }, { name: 'b', port: 53, protocol: 'UDP' }, { name: 'c', port: 54 }]
    await t.post(core(t, 'services'), service('a', { type: 'NodePort', ports }), { pick: ({ spec }) => spec.ports.map(({ nodePort }) => nodePort === spec.ports[0].nodePort) })
    await t.delete(core(t, 'services/a'), undefined, CODE)
  },

  async 'older fields take an ambiguous address with a warning, and newer ones refuse it'(t) {
    for (const address of ['192.0.2.1', '192.000.2.1', '::ffff:192.0.2.1', '2001:DB8::1', '2001:db8::1', '192.0.2', 'fe80::1%eth0']) {
      t.see(`external ${address}`, verdict(await t.post(core(t, 'services') + DRY, service('a', { externalIPs: [address] }), QUIET)))
      const held = named(address, spec({ parentRef: { resource: 'services', name: 'a' } }))
      t.see(`IPAddress ${address}`, verdict(await t.post(`/apis/networking.k8s.io/v1/ipaddresses${DRY}`, held, QUIET)))
    }
  },

  async "a LimitRange for containers takes its defaults from its bounds"(t) {
    await t.post(core(t, 'limitranges') + DRY, named('a', spec({ limits: [{ type: 'Container', max: { cpu: '2' }, min: { memory: '0.0001' } }, { type: 'Pod', max: { cpu: '4' } }] })), CONTENT)
  },

  async 'the scopes of a quota fit its resources, agree with each other, and never change'(t) {
    const path = core(t, 'resourcequotas')
    await variants(t, path, named('a', spec({ hard: { pods: '1' } })), {
      'services of terminating pods': spec({ hard: { services: '1' }, scopes: ['Terminating'] }),
      'opposite scopes': spec({ scopes: ['BestEffort', 'NotBestEffort'] }),
      'half a pod': spec({ hard: { pods: '0.5' } }),
      'an unknown resource': spec({ hard: { widgets: '1' } }),
      'a count': spec({ hard: { 'count/widgets.example.com': '1' } }),
    })
    await t.given(path, named('a', spec({ hard: { pods: '1' } })))
    await updates(t, `${path}/a`, { scopes: spec({ scopes: ['BestEffort'] }) })
  },

  async "v1 shows an autoscaler's other metrics, behavior and conditions in annotations, and reads them back"(t) {
    const [, , sample] = SAMPLES['v2 autoscaler']
    const [v1, v2] = ['v1', 'v2'].map((version) => within(t, `autoscaling/${version}`, 'horizontalpodautoscalers'))
    await t.given(v2, named('a', sample))
    await amend(t, `${v2}/a/status`, { status: sample.status })
    const { body } = await t.get(`${v1}/a`)
    await t.put(`${v1}/a`, merged(body, spec({ maxReplicas: 9 })), CODE)
    await t.get(`${v2}/a`, CONTENT)
    await t.patch(`${v1}/a`, 'merge', annotated('autoscaling.alpha.kubernetes.io/metrics', '[1]'), CODE)
    await t.get(`${v2}/a`, SPEC)
  },
}
