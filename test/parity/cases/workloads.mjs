// Pods and what makes them, field by field.
import { amend, apps, CODE, CONTENT, core, DRY, merged, named, outcome, podSecurity, QUIET, SPEC, settle, table, updates, within } from './_ext.mjs'
import { CONTAINER_PARTS, container, POD_PARTS, podSpec, REQUIRED, spoilt, VOLUME_SOURCES, verdict, verdicts } from './_pod-specs.mjs'

const PAST = '2020-01-01T00:00:00Z'
const LABELS = { app: 'a' }
const template = (spec) => ({ metadata: { labels: LABELS }, spec })
const podTemplate = (spec) => named('a', { template: template(spec) })
const oneShot = template(podSpec({ restartPolicy: 'Never' }))
const batch = (t, plural) => within(t, 'batch/v1', plural)
const budgets = (t) => within(t, 'policy/v1', 'poddisruptionbudgets')
const holding = (...types) => types.map((type) => ({ type, status: 'True' }))
const pod = (name, rest, main) => ({ metadata: { name, labels: LABELS }, spec: podSpec({ serviceAccountName: 'plain', ...rest }, main) })
const evict = (t, name, rest) => t.post(core(t, `pods/${name}/eviction`), named(name, { apiVersion: 'policy/v1', kind: 'Eviction', ...rest }))

/** The path of pods, once there is an account that adds no volume to them. */
async function pods(t) {
  await t.given(core(t, 'serviceaccounts'), named('plain', { automountServiceAccountToken: false }))
  return core(t, 'pods')
}

async function givenRunning(t, name, conditions) {
  await t.given(core(t, 'pods'), pod(name, { nodeName: t.id }))
  await amend(t, core(t, `pods/${name}/status`), { status: { phase: 'Running', conditions } })
}

const SELECTING = { selector: { matchLabels: LABELS }, template: template(podSpec({ restartPolicy: 'Always' })) }
const ROLLING = { type: 'RollingUpdate', rollingUpdate: { maxSurge: 0, maxUnavailable: '10%' } }
const INDEXED_JOB = {
  parallelism: 2,
  completions: 5,
  completionMode: 'Indexed',
  backoffLimitPerIndex: 1,
  maxFailedIndexes: 1,
  managedBy: 'example.com/queue',
  podFailurePolicy: {
    rules: [
      { action: 'FailIndex', onExitCodes: { containerName: 'c', operator: 'In', values: [1, 3] } },
      { action: 'Ignore', onPodConditions: [{ type: 'A', status: 'True' }] },
    ],
  },
  successPolicy: { rules: [{ succeededIndexes: '0,2-3', succeededCount: 2 }] },
  template: oneShot,
}

export default {
  async 'a container may be privileged, unless Pod Security forbids it'(t) {
    const path = await pods(t)
    const privileged = pod('a', {}, { securityContext: { privileged: true } })
    const hostProcess = pod('a', { hostNetwork: true, securityContext: { windowsOptions: { hostProcess: true } } })
    for (const level of ['privileged', 'baseline']) {
      await podSecurity(t, { enforce: level })
      await settle(t, path, privileged, ({ status }) => (status === 201) === (level === 'privileged'))
      for (const one of [privileged, hostProcess]) t.see(level, outcome(await t.post(path + DRY, one, QUIET)))
    }
  },
  async 'every volume source gets its defaults, stands alone, and is refused at the field that is wrong'(t) {
    const path = core(t, 'podtemplates')
    const volumes = Object.entries(VOLUME_SOURCES).map(([key, source]) => ({ name: key.toLowerCase(), [key]: source }))
    await t.post(path + DRY, podTemplate(podSpec({ volumes })), { pick: ({ template }) => template.spec.volumes })
    t.see('all at once', verdict(await t.post(path + DRY, podTemplate(podSpec({ volumes: [{ name: 'v', ...VOLUME_SOURCES }] })), QUIET)))
    for (const [key, source] of Object.entries(VOLUME_SOURCES)) {
      await verdicts(t, path, spoilt(source, key), (bad) => podTemplate(podSpec({ volumes: [{ name: 'v', [key]: bad }] })))
    }
  },

  async 'every part of a container gets its defaults, and is refused at the field that is wrong'(t) {
    const path = core(t, 'podtemplates')
    await t.post(path + DRY, podTemplate(podSpec({}, CONTAINER_PARTS)), CONTENT)
    await verdicts(t, path, spoilt(CONTAINER_PARTS), (bad) => podTemplate(podSpec({}, bad)))
  },

  async 'every part of a pod spec is refused at the field that is wrong'(t) {
    await verdicts(t, core(t, 'podtemplates'), spoilt(POD_PARTS), (bad) => podTemplate(podSpec(bad)))
  },

  async 'settings of a pod that contradict each other are refused'(t) {
    const sysctl = (name) => ({ securityContext: { sysctls: [{ name, value: '1' }] } })
    const volumes = [{ name: 'v', persistentVolumeClaim: { claimName: 'c' } }]
    const specs = {
      'Linux settings on Windows': podSpec({ ...POD_PARTS, os: { name: 'windows' }, hostPID: true }, { securityContext: { runAsUser: 1 } }),
      'own users on the host': podSpec({ hostUsers: false, hostPID: true, hostIPC: true, hostNetwork: true }),
      'unmasked with host users': podSpec({}, { securityContext: { procMount: 'Unmasked' } }),
      privileged: podSpec({}, { securityContext: { privileged: true, allowPrivilegeEscalation: false } }),
      'a network sysctl on the host': podSpec({ hostNetwork: true, ...sysctl('net.core.somaxconn') }),
      'an IPC sysctl on the host': podSpec({ hostIPC: true, ...sysctl('kernel/sem') }),
      'another port on the host network': podSpec({ hostNetwork: true }, { ports: [{ containerPort: 1, hostPort: 2 }] }),
      'no resolver': podSpec({ dnsPolicy: 'None' }),
      'mounted and a device': podSpec({ volumes }, { volumeMounts: [{ name: 'v', mountPath: '/v' }], volumeDevices: [{ name: 'v', devicePath: '/v' }] }),
      'recursive but writable': podSpec({ volumes }, { volumeMounts: [{ name: 'v', mountPath: '/v', recursiveReadOnly: 'Enabled' }] }),
      'more than the pod has': podSpec({ resources: POD_PARTS.resources }, { resources: { limits: { cpu: '3' }, requests: { cpu: '2' } } }),
      'an undeclared claim': podSpec({}, { resources: { claims: [{ name: 'r' }] } }),
    }
    await verdicts(t, core(t, 'podtemplates'), Object.entries(specs), podTemplate)
  },

  async 'fields behind feature gates that are off are dropped'(t) {
    const volumes = [{ name: 'oci', image: { reference: 'a' } }]
    const main = { volumeMounts: [{ name: 'oci', mountPath: '/a' }], restartPolicy: 'Never', lifecycle: { stopSignal: 'SIGINT' } }
    await t.post(core(t, 'podtemplates'), podTemplate(podSpec({ volumes, hostnameOverride: 'h' }, main)), CONTENT)
  },

  async 'a pod takes label values into its selectors, requests from its limits and profiles from its annotations'(t) {
    const { affinity, topologySpreadConstraints } = POD_PARTS
    const sent = pod('a', { affinity, topologySpreadConstraints, resources: { limits: { cpu: '2', memory: '1Gi' } } }, { resources: { limits: { cpu: '1' } } })
    const annotations = { 'container.apparmor.security.beta.kubernetes.io/c': 'localhost/p' }
    const pick = ({ spec, status }) => [spec.affinity.podAntiAffinity[REQUIRED], spec.topologySpreadConstraints, spec.resources, spec.containers, status]
    await t.post(await pods(t), merged(sent, { metadata: { annotations } }), { pick })
  },

  async 'the Status, Ready and Restarts of a pod follow its containers'(t) {
    const path = await pods(t)
    const up = { ready: true, started: true, state: { running: {} } }
    const ended = (terminated) => ({ state: { terminated } })
    const done = ended({ exitCode: 0, reason: 'Completed' })
    const waiting = (reason) => ({ restartCount: 2, state: { waiting: { reason } } })
    const states = {
      'init-failed': [[ended({ exitCode: 1 })], []],
      'init-killed': [[ended({ exitCode: 137, signal: 9 })], []],
      'init-looping': [[waiting('CrashLoopBackOff')], [waiting('PodInitializing')]],
      'sidecar-starting': [[{ ...done, restartCount: 1 }, waiting('PodInitializing')], []],
      'sidecar-looping': [[done, waiting('CrashLoopBackOff')], [up, up], holding('Initialized')],
      serving: [[{ ...done, restartCount: 4 }, { ...up, restartCount: 1 }], [up, up], holding('Ready')],
      pulling: [[done, up], [waiting('ErrImagePull'), ended({ exitCode: 2 })]],
      'half-done': [[done, up], [done, up]],
      'half-done-ready': [[done, up], [done, up], holding('Ready')],
      'half-failed': [[done, done], [done, ended({ exitCode: 1, reason: 'Error' })]],
    }
    const containers = [container('c'), container('d')]
    const initContainers = [container('i'), container('s', { restartPolicy: 'Always' })]
    const of = (list, statuses) => statuses.map((status, i) => ({ name: list[i].name, ...status }))
    for (const [name, [inits, main, conditions]] of Object.entries(states)) {
      await t.given(path, pod(name, { containers, initContainers, readinessGates: [{ conditionType: 'Ready' }] }))
      await amend(t, `${path}/${name}/status`, { status: { conditions, initContainerStatuses: of(initContainers, inits), containerStatuses: of(containers, main) } })
    }
    await table(t, path)
  },

  async 'a binding honours its preconditions and dry run, and hands its annotations to the pod'(t) {
    const path = await pods(t)
    const { metadata } = await t.given(path, pod('a'))
    const bind = (metadata, query = '') => t.post(`${path}/a/binding${query}`, { metadata: { name: 'a', ...metadata }, target: { name: t.id } })
    const placement = { pick: ({ metadata: { annotations, labels, generation }, spec }) => ({ annotations, labels, generation, node: spec.nodeName }) }
    await bind({ uid: 'another' })
    await bind({ resourceVersion: '1' })
    await bind({ name: 'b' })
    await bind({}, DRY)
    await t.get(`${path}/a`, placement)
    await bind({ uid: metadata.uid, annotations: { a: 'b' }, labels: { c: 'd' } })
    await t.get(`${path}/a`, placement)
  },

  async 'an eviction waits for its budget to be observed, spares it an unready pod, and refuses two budgets'(t) {
    await pods(t)
    for (const name of ['a', 'b']) await givenRunning(t, name, holding('Ready'))
    await givenRunning(t, 'unready', [])
    const budget = (name) => named(name, { spec: { minAvailable: 1, selector: { matchLabels: LABELS } } })
    await t.given(budgets(t), budget('one'))
    await evict(t, 'a')
    await evict(t, 'unready')
    await amend(t, `${budgets(t)}/one/status`, { status: { observedGeneration: 1, disruptionsAllowed: 1, currentHealthy: 2, desiredHealthy: 1 } })
    await evict(t, 'unready')
    await evict(t, 'a', { deleteOptions: { dryRun: ['All'] } })
    await evict(t, 'a', { deleteOptions: { gracePeriodSeconds: 0 } })
    await t.get(core(t, 'pods/a'))
    await t.get(`${budgets(t)}/one`, { pick: ({ status }) => status })
    await t.given(budgets(t), budget('two'))
    await evict(t, 'b')
  },

  async 'the spec of each workload is refused at the field that is wrong'(t) {
    const claim = { metadata: { name: 'v' }, spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } } }
    const specs = [
      [apps(t, 'deployments'), { ...SELECTING, replicas: 1, strategy: ROLLING, minReadySeconds: 1, progressDeadlineSeconds: 5 }],
      [apps(t, 'daemonsets'), { ...SELECTING, updateStrategy: ROLLING, revisionHistoryLimit: 1 }],
      [apps(t, 'statefulsets'), { ...SELECTING, serviceName: 's', ordinals: { start: 1 }, revisionHistoryLimit: 1, volumeClaimTemplates: [claim] }],
      [core(t, 'replicationcontrollers'), { ...SELECTING, selector: LABELS, replicas: 1 }],
    ]
    for (const [path, spec] of specs) await verdicts(t, path, spoilt(spec), (bad) => named('a', { spec: bad }))
  },

  async 'the policies of a Job are refused at the field that is wrong'(t) {
    const { completions, ...rest } = INDEXED_JOB
    await t.post(batch(t, 'jobs') + DRY, named('a', { spec: INDEXED_JOB }), SPEC)
    await verdicts(t, batch(t, 'jobs'), spoilt(rest), (bad) => named('a', { spec: { completions, ...bad } }))
    const templates = { labelled: oneShot, bare: { spec: oneShot.spec } }
    await verdicts(t, batch(t, 'jobs'), Object.entries(templates), (template) => named('a'.repeat(64), { spec: { template } }))
  },

  async 'the status of a Job announces its end, and never goes back'(t) {
    const path = batch(t, 'jobs')
    await t.given(path, named('a', { spec: INDEXED_JOB }))
    const statuses = {
      'more ready than active': { ready: 1 },
      'indexes out of order': { completedIndexes: '3,1' },
      'indexes both failed and completed': { completedIndexes: '1-3', failedIndexes: '2' },
      started: { startTime: PAST, active: 1, failed: 1, succeeded: 1 },
      'fewer failures': { failed: 0 },
      'no start': { startTime: null },
      'complete without notice': { conditions: holding('Complete') },
      announced: { conditions: holding('SuccessCriteriaMet') },
      'failing after all': { conditions: holding('FailureTarget') },
      complete: { active: 0, completionTime: '2020-01-01T00:03:20Z', conditions: holding('SuccessCriteriaMet', 'Complete') },
    }
    await updates(t, `${path}/a/status`, Object.fromEntries(Object.entries(statuses).map(([label, status]) => [label, { status }])))
    await t.get(`${path}/a`, { accept: 'application/json;as=Table;v=v1;g=meta.k8s.io', pick: ({ rows }) => rows[0].cells.slice(0, 4) })
  },

  async 'deleting a Job warns that its pods stay, unless the request says what becomes of them'(t) {
    for (const [name, options] of [['a'], ['b', { propagationPolicy: 'Orphan' }]]) {
      await t.given(batch(t, 'jobs'), named(name, { spec: { template: oneShot } }))
      await t.delete(`${batch(t, 'jobs')}/${name}`, options, CODE)
    }
  },

  async 'a CronJob takes five fields or a descriptor, in a zone of the IANA database'(t) {
    const schedules = [
      '@every 1h30m', '@every 1', '@reboot', ' @daily', '* * * * 7', '* * * JAN-mar sun', '? ? ? ? ?', '*/0 * * * *', '5/2 * * * *', '1-2-3 * * * *',
      '1,,2 * * * *', '* * 0 * *', '* * L * *', '5-1 * * * *', '* * * * * *', 'TZ=UTC * * * * *', '0 0 31 2 *',
    ]
    const zones = ['', 'Local', 'utc', 'Etc/GMT+5', 'Asia/Kolkata', 'Europe/Kyiv', 'Europe/PARIS', 'PST', 'EST', '+01:00', 'America/Port-au-Prince', 'Europe']
    for (const spec of [...schedules.map((schedule) => ({ schedule })), ...zones.map((timeZone) => ({ timeZone }))]) {
      const cronJob = named('a', { spec: { schedule: '@daily', jobTemplate: { spec: { template: oneShot } }, ...spec } })
      t.see(JSON.stringify(spec), outcome(await t.post(batch(t, 'cronjobs') + DRY, cronJob, QUIET)))
    }
  },
}
