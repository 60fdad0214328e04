// Every part of a full object of each kind, taken away or spoiled in turn; and the rules that need more than one part.
import { amend, CODE, CONTENT, core, DRY, merged, named, outcome, QUIET, service, SPEC, updates, variants, within } from './_ext.mjs'
import { collection, mutations, SAMPLES } from './_kinds.mjs'

const spec = (fields) => ({ spec: fields })
const annotated = (key, value) => ({ metadata: { annotations: { [key]: value } } })
const verdict = (answer) => ({ outcome: outcome(answer), warns: 'warning' in answer.headers })

function spoiled(value) {
  if (typeof value === 'number') return [-1]
  if (typeof value === 'boolean' || /^20\d\d-|==$/.test(value)) return []
  return /^\d+(Gi)?$/.test(value) ? ['-1'] : ['Bad_/ %']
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
  `${kind}: a missing or spoiled part is refused at its own field, on create, update and status`,
  async (t) => {
    const { status, ...content } = sample[2]
    const path = collection(t.ns, sample)
    const one = `${path}/${t.id}`
    await sweep(t, 'create', content, (variant) => t.post(path + DRY, named(t.id, variant), QUIET))
    const { metadata } = await t.given(path, named(t.id, content))
    // A quota's controller writes to it meanwhile.
    const version = kind === 'ResourceQuota' ? { name: t.id } : metadata
    if (kind !== 'ServiceCIDR') await sweep(t, 'update', content, (variant) => t.put(one + DRY, { ...variant, metadata: version }, QUIET))
    if (status) await sweep(t, 'status', status, (variant) => t.put(`${one}/status${DRY}`, { ...content, metadata: version, status: variant }, QUIET))
  },
])

export default {
  ...Object.fromEntries(sweeps),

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
