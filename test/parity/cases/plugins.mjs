// The edges of the admission plugins that are on by default.
import {
  amend, apps, claim, CODE, container, containing, core, cronJob, DRY, named, pod, pods, podSecurity, QUIET, quota, refused, RESTRICTED, service, settle, STATUS, variants, within, workload,
} from './_ext.mjs'

const sized = (requests, limits) => containing({ resources: { requests, limits } })
const secured = (securityContext) => containing({ securityContext })
const RESOURCES = { pick: ({ metadata, spec, status }) => [metadata.annotations, spec.initContainers?.map(({ resources }) => resources), spec.containers.map(({ resources }) => resources), status.qosClass] }
const limit = (t, ...limits) => t.given(core(t, 'limitranges'), named('l', { spec: { limits } }))
const MIRROR = { annotations: { 'kubernetes.io/config.mirror': 'x' } }

export default {
  async 'a LimitRange defaults init containers, and its default may fall below a request'(t) {
    const path = await pods(t)
    await limit(t, { type: 'Container', default: { cpu: '500m', memory: '1Gi' }, defaultRequest: { cpu: '100m' }, maxLimitRequestRatio: { cpu: '5' } })
    await settle(t, path, pod('a'), ({ body }) => body.metadata.annotations)
    for (const change of [{ spec: { initContainers: [container({ name: 'i' })] } }, sized({ cpu: '1' }), sized(undefined, { cpu: '2' }), sized({ cpu: '99m' }), sized({ cpu: '0' })]) await t.post(path + DRY, pod('a', change.spec), RESOURCES)
    await t.post(path + DRY, { ...pod('a', sized({ cpu: '1m' }).spec), metadata: { generateName: 'a-' } }, QUIET).then(({ status, body }) => t.see('generated', [status, body.details.name.length]))
  },
  async 'a LimitRange on pods sums containers and sidecars'(t) {
    const path = await pods(t)
    await limit(t, { type: 'Pod', max: { cpu: '1' }, min: { cpu: '100m' } }, { type: 'PersistentVolumeClaim', max: { storage: '2Gi' } })
    await settle(t, path, pod('a'), refused)
    const using = (name, cpu, rest) => container({ name, resources: { limits: { cpu } }, ...rest })
    await variants(t, path, pod('a'), {
      two: { spec: { containers: [using('a', '600m'), using('b', '600m')] } },
      'one unstated': { spec: { containers: [using('a', '600m'), container()] } },
      init: { spec: { initContainers: [using('i', '600m')], containers: [using('a', '600m')] } },
      sidecar: { spec: { initContainers: [using('i', '600m', { restartPolicy: 'Always' })], containers: [using('a', '600m')] } },
      'pod level': { spec: { resources: { limits: { cpu: '2' } }, containers: [using('a', '600m')] } },
      'pod level alone': { spec: { resources: { limits: { cpu: '1' } } } },
    })
  },
  async 'mirror pods, mountable secrets and the old name of serviceAccountName'(t) {
    const path = await pods(t)
    await t.given(core(t, 'serviceaccounts'), named('strict', { metadata: { annotations: { 'kubernetes.io/enforce-mountable-secrets': 'true' } }, secrets: [{ name: 'ok' }] }))
    const volume = (secretName) => ({ spec: { serviceAccountName: 'strict', volumes: [{ name: 'v', secret: { secretName } }] } })
    await variants(t, path, pod('a'), {
      listed: volume('ok'),
      unlisted: volume('other'),
      'pull secret': { spec: { serviceAccountName: 'strict', imagePullSecrets: [{ name: 'ok' }] } },
      'bad name': { spec: { serviceAccountName: 'A_' } },
      mirror: { metadata: MIRROR, spec: { nodeName: 'n' } },
      'mirror with an account': { metadata: MIRROR, spec: { nodeName: 'n', serviceAccountName: 'default' } },
      'mirror with a projected secret': { metadata: MIRROR, spec: { nodeName: 'n', volumes: [{ name: 'v', projected: { sources: [{ secret: { name: 'a' } }] } }] } },
    })
    await t.post(path + DRY, pod('a', { serviceAccount: 'strict' }), { pick: ({ spec }) => [spec.serviceAccount, spec.serviceAccountName] })
    for (const spec of [{ serviceAccountName: 'missing' }, { priorityClassName: 'missing' }]) await t.post(path + DRY, { ...pod('a', spec), metadata: { generateName: 'a-' } })
  },
  async 'system priorities, and tolerations that cover the default ones'(t) {
    const path = await pods(t)
    for (const spec of [{ priorityClassName: 'system-node-critical' }, { priority: 0 }, { preemptionPolicy: 'Never' }, { tolerations: [{ operator: 'Exists' }] }, { tolerations: [{ operator: 'Exists', effect: 'NoSchedule' }] }, { tolerations: [{ key: 'node.kubernetes.io/not-ready', value: 'x' }] }]) {
      await t.post(path + DRY, pod('a', spec), { pick: ({ spec }) => [spec.priority, spec.preemptionPolicy, spec.tolerations] })
    }
    await t.given(path, pod('a'))
    await t.patch(`${path}/a`, 'merge', { spec: { tolerations: null, priority: null } }, { pick: ({ spec }) => [spec.priority, spec.tolerations] })
  },
  async 'the baseline level at old and new versions'(t) {
    const path = await pods(t)
    for (const version of ['v1.0', 'v1.26', 'v1.31', 'latest', 'v1.99']) {
      await podSecurity(t, { enforce: 'baseline', 'enforce-version': version })
      await settle(t, path, pod('a', { hostPID: true }), ({ body }) => body.message?.includes(`:${version}"`))
      await variants(t, path, pod('a'), {
        sysctl: { spec: { securityContext: { sysctls: [{ name: 'net.ipv4.tcp_keepalive_time', value: '1' }] } } },
        unconfined: secured({ seccompProfile: { type: 'Unconfined' } }),
        annotation: { metadata: { annotations: { 'seccomp.security.alpha.kubernetes.io/pod': 'unconfined' } } },
        engine: secured({ seLinuxOptions: { type: 'container_engine_t' } }),
        apparmor: secured({ appArmorProfile: { type: 'Unconfined' } }),
        probe: containing({ livenessProbe: { tcpSocket: { host: 'a', port: 1 } } }),
        unmasked: { spec: { hostUsers: false, ...secured({ procMount: 'Unmasked' }).spec } },
      })
    }
  },
  async 'the restricted level at old and new versions'(t) {
    const path = await pods(t)
    for (const version of ['v1.7', 'v1.21', 'v1.24', 'latest']) {
      await podSecurity(t, { enforce: 'restricted', 'enforce-version': version })
      await settle(t, path, pod('a'), ({ body }) => body.message?.includes(`:${version}"`))
      await variants(t, path, pod('a', secured(RESTRICTED).spec), {
        'only non-root': secured({ runAsNonRoot: true }),
        'keeps capabilities': secured({ ...RESTRICTED, capabilities: undefined }),
        root: secured({ ...RESTRICTED, runAsUser: 0 }),
        'root in a user namespace': { spec: { hostUsers: false, ...secured({ ...RESTRICTED, runAsNonRoot: undefined }).spec } },
        windows: { spec: { os: { name: 'windows' }, ...secured({ runAsNonRoot: true }).spec } },
        nfs: { spec: { volumes: [{ name: 'v', nfs: { server: 'a', path: '/' } }] } },
      })
    }
  },
  async 'tightening a namespace warns of its pods, which may still be relabelled'(t) {
    const path = await pods(t)
    for (const [name, spec] of Object.entries({ a: { hostPID: true }, b: { hostPID: true }, c: {} })) await t.given(path, pod(name, spec))
    const relabel = async (labels, options = '') => {
      const prefixed = Object.fromEntries(Object.entries(labels).map(([key, value]) => [`pod-security.kubernetes.io/${key}`, value]))
      const { status, headers } = await t.patch(`/api/v1/namespaces/${t.ns}${options}`, 'merge', { metadata: { labels: prefixed } }, QUIET)
      t.see(JSON.stringify(labels), [status, headers.warning])
    }
    for (const labels of [{ enforce: 'baseline' }, { warn: 'restricted' }, { other: 'x' }, { enforce: '' }]) await relabel(labels, DRY)
    await relabel({ enforce: 'restricted' })
    await relabel({ enforce: 'baseline' }, DRY)
    await relabel({ 'enforce-version': 'v1.20' }, DRY)
    await relabel({ warn: 'baseline' })
    await settle(t, path, pod('d'), refused)
    for (const patch of [{ metadata: { labels: { a: 'b' } } }, { spec: { activeDeadlineSeconds: 5 } }, containing({ image: 'app:2' }), { metadata: { annotations: { a: 'b' } } }]) await t.patch(`${path}/c`, 'strategic', patch, CODE)
    await t.patch(`${path}/c/ephemeralcontainers`, 'strategic', { spec: { ephemeralContainers: [container({ name: 'e' })] } }, CODE)
    await t.patch(`${path}/c/status`, 'merge', { status: { phase: 'Running' } }, CODE)
    await t.post(apps(t, 'deployments'), workload('a', { template: { spec: { hostPID: true } } }), CODE)
    await t.patch(apps(t, 'deployments/a'), 'merge', { spec: { replicas: 2 } }, CODE)
    await t.post(within(t, 'batch/v1', 'cronjobs'), cronJob('a'), CODE)
  },
  async 'a quota charges nothing for a dry run, a refusal or a pod that has ended'(t) {
    const path = await pods(t)
    const counted = await quota(t, { pods: '2', 'count/pods': '3', 'requests.memory': '1Gi', 'requests.example.com/gpu': '1', 'limits.ephemeral-storage': '1Gi' })
    const small = (name, limits) => pod(name, sized({ memory: '100Mi' }, limits).spec)
    await t.post(path + DRY, small('a'), CODE)
    await t.post(path, small('A'), CODE)
    await t.post(path, small('a', { 'example.com/gpu': '2' }), { prose: true })
    await t.post(path, small('a', { 'example.com/gpu': '1' }), CODE)
    await t.get(counted, STATUS)
    await t.patch(`${path}/a/resize`, 'strategic', sized({ memory: '2Gi' }), CODE)
    await amend(t, `${path}/a/status`, { status: { phase: 'Succeeded' } })
    await t.until(counted, ({ body }) => body.status.used.pods === '0')
    await t.get(counted, STATUS)
  },
  async 'a quota counts storage by class, balancers and itself'(t) {
    const counted = await quota(t, { resourcequotas: '1', 'requests.storage': '3Gi', 'gold.storageclass.storage.k8s.io/requests.storage': '1Gi', 'services.loadbalancers': '0', 'services.nodeports': '1', 'count/roles.rbac.authorization.k8s.io': '0' })
    const claims = core(t, 'persistentvolumeclaims')
    for (const [name, storageClassName] of [['a', 'gold'], ['b', 'gold'], ['c', 'tin']]) await t.post(claims, claim(name, { storageClassName }), CODE)
    await t.post(core(t, 'resourcequotas'), named('r'), CODE)
    await t.given(core(t, 'services'), service('a'))
    for (const type of ['LoadBalancer', 'NodePort']) await t.patch(core(t, 'services/a'), 'merge', { spec: { type } }, CODE)
    await t.put(within(t, 'rbac.authorization.k8s.io/v1', 'roles/a'), named('a'), CODE)
    await t.get(counted, STATUS)
  },
  async 'a quota below its usage refuses only growth, and a pod may move between scopes'(t) {
    const path = await pods(t)
    for (const name of 'ab') await t.given(path, pod(name))
    await t.get(await quota(t, { pods: '1' }, { scopes: ['NotTerminating'] }), STATUS)
    await quota(t, { pods: '1' }, { scopes: ['Terminating'] }, 'ending')
    await t.patch(`${path}/a`, 'merge', { metadata: { labels: { a: 'b' } } }, CODE)
    await t.post(path, pod('c'), CODE)
    for (const name of 'ab') await t.patch(`${path}/${name}`, 'merge', { spec: { activeDeadlineSeconds: 100 } }, CODE)
  },
  async 'a quota selects pods by priority class and by affinity across namespaces'(t) {
    const path = await pods(t)
    const selecting = (scopeName, operator, values) => ({ scopeSelector: { matchExpressions: [{ scopeName, operator, values }] } })
    await quota(t, { pods: '0' }, selecting('PriorityClass', 'NotIn', ['system-node-critical']), 'a')
    await quota(t, { pods: '0' }, selecting('CrossNamespacePodAffinity', 'Exists'), 'b')
    await variants(t, path, pod('a', { priorityClassName: 'system-node-critical' }), {
      critical: {},
      'no class': { spec: { priorityClassName: null } },
      across: { spec: { affinity: { podAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [{ topologyKey: 'a', namespaceSelector: {} }] } } } },
    })
  },
  async 'a quota leaves out of its usage what nothing counts'(t) {
    await t.post(core(t, 'resourcequotas'), named('q', { spec: { hard: { secrets: '1', 'count/nothings.example.com': '1', 'example.com/gpu': '1', 'count/events': '1' } } }), STATUS)
    await t.until(core(t, 'resourcequotas/q'), ({ body }) => body.status.used)
    await t.get(core(t, 'resourcequotas/q'), STATUS)
  },
}
