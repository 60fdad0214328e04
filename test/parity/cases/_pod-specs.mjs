// Valid pod specs that between them set nearly every field, and a way to spoil each field in turn.
import { DRY, QUIET } from './_ext.mjs'

export const container = (name, rest) => ({ name, image: 'app:1', ...rest })
export const podSpec = (rest, main) => ({ containers: [container('c', main)], ...rest })
export const REQUIRED = 'requiredDuringSchedulingIgnoredDuringExecution'
const PREFERRED = 'preferredDuringSchedulingIgnoredDuringExecution'

const secretRef = { name: 's' }
const items = [{ key: 'k', path: 'p', mode: 256 }]
const selector = { matchExpressions: [{ key: 'k', operator: 'In', values: ['v'] }] }
const dataSource = { apiGroup: 'example.com', kind: 'Snapshot', name: 'n' }
const claim = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } }, storageClassName: 's', volumeMode: 'Block', dataSource }

export const VOLUME_SOURCES = {
  emptyDir: { sizeLimit: '1Gi' },
  hostPath: { path: '/a', type: 'File' },
  gitRepo: { repository: 'r', directory: 'd' },
  gcePersistentDisk: { pdName: 'p', partition: 1 },
  awsElasticBlockStore: { volumeID: 'v', partition: 1 },
  secret: { secretName: 's', items, defaultMode: 1 },
  nfs: { server: 's', path: '/p' },
  iscsi: { targetPortal: 't', iqn: 'iqn.2001-04.com.example:a', lun: 1, chapAuthSession: true, secretRef, initiatorName: 'iqn.2001-04.com.example:b' },
  glusterfs: { endpoints: 'e', path: 'p' },
  flocker: { datasetName: 'd' },
  persistentVolumeClaim: { claimName: 'c' },
  rbd: { monitors: ['m'], image: 'i' },
  cinder: { volumeID: 'v', secretRef },
  cephfs: { monitors: ['m'] },
  quobyte: { registry: 'a:1', volume: 'v' },
  downwardAPI: {
    items: [
      { path: 'd', fieldRef: { fieldPath: 'metadata.name' } },
      { path: 'e', resourceFieldRef: { containerName: 'c', resource: 'limits.cpu', divisor: '1m' } },
    ],
  },
  fc: { targetWWNs: ['a'], lun: 1 },
  flexVolume: { driver: 'd' },
  configMap: { name: 'c', items },
  azureFile: { secretName: 's', shareName: 's' },
  vsphereVolume: { volumePath: 'p' },
  photonPersistentDisk: { pdID: 'p' },
  portworxVolume: { volumeID: 'v' },
  azureDisk: { diskName: 'd', diskURI: 'https://a', cachingMode: 'None', kind: 'Shared' },
  storageos: { volumeName: 'v', volumeNamespace: 'n', secretRef },
  projected: { sources: [{ secret: { name: 's', items } }, { serviceAccountToken: { path: 't', expirationSeconds: 700 } }] },
  scaleIO: { gateway: 'g', system: 's', volumeName: 'v', secretRef },
  csi: { driver: 'd', nodePublishSecretRef: secretRef },
  ephemeral: { volumeClaimTemplate: { metadata: { labels: { a: 'b' } }, spec: claim } },
}

const httpGet = { port: 'web', scheme: 'HTTP', httpHeaders: [{ name: 'A', value: 'b' }] }
const profile = { type: 'Localhost', localhostProfile: 'p' }
const nodeTerm = {
  matchExpressions: [{ key: 'k', operator: 'In', values: ['v'] }],
  matchFields: [{ key: 'metadata.name', operator: 'In', values: ['n'] }],
}
const podTerm = { labelSelector: selector, namespaces: ['n'], topologyKey: 't', matchLabelKeys: ['app'], mismatchLabelKeys: ['m'] }

/** Parts of a container. */
export const CONTAINER_PARTS = {
  ports: [{ name: 'web', containerPort: 80, hostPort: 80, protocol: 'TCP' }],
  env: [
    { name: 'A', valueFrom: { fieldRef: { fieldPath: "metadata.labels['a']" } } },
    { name: 'B', valueFrom: { resourceFieldRef: { resource: 'limits.memory', divisor: '1Mi' } } },
    { name: 'C', valueFrom: { secretKeyRef: { name: 's', key: 'k' } } },
  ],
  envFrom: [{ prefix: 'P', configMapRef: { name: 'c' } }],
  resources: {
    limits: { cpu: '1', 'hugepages-2Mi': '4Mi', 'example.com/gpu': '1' },
    requests: { cpu: '500m', 'hugepages-2Mi': '4Mi', 'example.com/gpu': '1' },
  },
  resizePolicy: [{ resourceName: 'cpu', restartPolicy: 'RestartContainer' }],
  livenessProbe: { httpGet, periodSeconds: 1, successThreshold: 1, terminationGracePeriodSeconds: 1 },
  readinessProbe: { tcpSocket: { port: 80 } },
  startupProbe: { grpc: { port: 80 } },
  lifecycle: { postStart: { exec: { command: ['a'] } }, preStop: { sleep: { seconds: 5 } } },
  securityContext: { runAsUser: 1, procMount: 'Default', seccompProfile: profile, appArmorProfile: profile, windowsOptions: { runAsUserName: 'd\\u' } },
}

/** Parts of a pod's spec. */
export const POD_PARTS = {
  initContainers: [container('i', { restartPolicy: 'Always', readinessProbe: { exec: { command: ['a'] } } })],
  securityContext: { fsGroup: 1, supplementalGroups: [1], sysctls: [{ name: 'a.b', value: 'x' }], fsGroupChangePolicy: 'Always' },
  affinity: {
    nodeAffinity: { [REQUIRED]: { nodeSelectorTerms: [nodeTerm] }, [PREFERRED]: [{ weight: 1, preference: nodeTerm }] },
    podAntiAffinity: { [REQUIRED]: [podTerm] },
  },
  tolerations: [{ key: 'k', operator: 'Equal', value: 'v', effect: 'NoExecute', tolerationSeconds: 1 }],
  topologySpreadConstraints: [{ maxSkew: 1, topologyKey: 't', whenUnsatisfiable: 'DoNotSchedule', labelSelector: {}, minDomains: 1, matchLabelKeys: ['app'] }],
  dnsConfig: { nameservers: ['192.0.2.1'], searches: ['a_b.c.'], options: [{ name: 'n' }] },
  hostAliases: [{ ip: '192.0.2.1', hostnames: ['a'] }],
  resources: { limits: { cpu: '2' }, requests: { cpu: '1' } },
  resourceClaims: [{ name: 'r', resourceClaimName: 'x' }],
  schedulingGates: [{ name: 'a' }],
  os: { name: 'linux' },
}

function spoilsOf(value) {
  if (Array.isArray(value)) return { doubled: [...value, ...value] }
  if (typeof value === 'string') return { malformed: /^\d+(m|[MG]i)?$/.test(value) ? '-1' : '/Not/../a name' }
  return typeof value === 'number' ? { negative: -1 } : {}
}

/** Copies of `value` that each have one field removed or spoilt, with a label. */
export function* spoilt(value, path = '') {
  for (const [how, bad] of Object.entries(spoilsOf(value))) yield [`${path} ${how}`, bad]
  if (typeof value !== 'object') return
  for (const [key, child] of Object.entries(value)) {
    const replaced = (next) => (Array.isArray(value) ? value.with(key, next) : { ...value, [key]: next })
    if (!Array.isArray(value)) yield [`${path}.${key} removed`, replaced(undefined)]
    for (const [label, bad] of spoilt(child, `${path}.${key}`)) yield [label, replaced(bad)]
  }
}

/** An answer in one line: its code, its number of warnings and its causes. */
export function verdict({ status, headers, body }) {
  const causes = new Set(body.details?.causes?.map(({ field, reason }) => `${field} ${reason.replace('FieldValue', '')}`))
  return [status, headers.warning?.match(/(^|, )299 /g).length ?? 0, ...[...causes].sort()].join(' | ')
}

/** Notes the verdict on a dry run of creating each labelled object. */
export async function verdicts(t, path, labelled, build) {
  const found = {}
  for (const [label, value] of labelled) found[label] = verdict(await t.post(path + DRY, build(value), QUIET))
  t.see('verdicts', found)
}
