// A full object of each kind for storage, runtimes, certificates and devices, in the form of `_kinds.mjs`.
import { CERTIFICATE, pem, REQUESTS } from './_certificates.mjs'

const TIME = '2020-01-01T00:00:00Z'
const STORAGE = 'apis/storage.k8s.io/v1'
const DEVICES = 'apis/resource.k8s.io/v1'
const driver = 'disk.example.com'
const secretRef = { name: 'a', namespace: 'b' }
const nodes = { nodeSelectorTerms: [{ matchExpressions: [{ key: 'beta.kubernetes.io/os', operator: 'In', values: ['linux'] }] }] }
const csi = { driver, volumeHandle: 'h', controllerPublishSecretRef: secretRef, nodeStageSecretRef: secretRef, nodePublishSecretRef: secretRef, controllerExpandSecretRef: secretRef, nodeExpandSecretRef: secretRef }

export const volume = (fields) => ({ spec: { capacity: { storage: '1Gi' }, accessModes: ['ReadWriteOnce'], ...fields } })
export const SOURCES = {
  hostPath: { path: '/a', type: 'File' },
  gcePersistentDisk: { pdName: 'a', partition: 1 },
  awsElasticBlockStore: { volumeID: 'a', partition: 1 },
  glusterfs: { endpoints: 'a', path: 'a', endpointsNamespace: 'a' },
  flocker: { datasetName: 'a' },
  nfs: { server: 'a', path: '/a' },
  rbd: { monitors: ['a'], image: 'a', secretRef },
  quobyte: { registry: 'a:1', volume: 'a', tenant: 'a' },
  cephfs: { monitors: ['a'], secretRef },
  iscsi: { targetPortal: 'a', iqn: 'iqn.2001-04.com.example:a', lun: 1, chapAuthSession: true, secretRef, initiatorName: 'iqn.2001-04.com.example:b' },
  cinder: { volumeID: 'a', secretRef },
  fc: { targetWWNs: ['a'], lun: 1 },
  flexVolume: { driver: 'a', secretRef, options: { a: 'b' } },
  azureFile: { secretName: 'a', shareName: 'a', secretNamespace: 'a' },
  vsphereVolume: { volumePath: 'a' },
  photonPersistentDisk: { pdID: 'a' },
  portworxVolume: { volumeID: 'a' },
  azureDisk: { diskName: 'a', diskURI: 'https://a', cachingMode: 'None', kind: 'Shared' },
  scaleIO: { gateway: 'a', system: 'a', volumeName: 'a', secretRef },
  local: { path: '/a' },
  storageos: { volumeName: 'a', volumeNamespace: 'a', secretRef },
  csi,
}
export const volumeOf = (source) => volume({ [source]: SOURCES[source], ...(source === 'local' && { nodeAffinity: { required: nodes } }) })

export const signingRequest = (der = REQUESTS.p256) => ({ spec: { request: pem('CERTIFICATE REQUEST', der), signerName: 'example.com/signer', usages: ['client auth'], expirationSeconds: 600 } })

const opaque = { driver, parameters: { a: 1 } }
const selectors = [{ cel: { expression: 'device.driver == "a"' } }]
const exact = { deviceClassName: 'a', selectors, allocationMode: 'ExactCount', count: 2, tolerations: [{ key: 'a' }], capacity: { requests: { a: '1' } } }
const devices = {
  requests: [{ name: 'a', exactly: exact }, { name: 'b', firstAvailable: [{ name: 'c', ...exact }] }],
  constraints: [{ requests: ['a', 'b/c'], matchAttribute: 'example.com/a', distinctAttribute: 'example.com/b' }],
  config: [{ requests: ['b'], opaque }],
}
const device = { driver, pool: 'a/b', device: 'a' }
const error = { time: TIME, message: 'm', errorCode: 1 }

export const SAMPLES = {
  PersistentVolume: ['api/v1', '/persistentvolumes', {
    ...volume({
      csi, claimRef: secretRef, persistentVolumeReclaimPolicy: 'Recycle', storageClassName: 'a', mountOptions: ['ro'], volumeMode: 'Block',
      nodeAffinity: { required: nodes }, volumeAttributesClassName: 'a',
    }),
    status: { phase: 'Released', message: 'm', reason: 'R', lastPhaseTransitionTime: TIME },
  }],
  PersistentVolumeClaim: ['api/v1', 'persistentvolumeclaims', {
    spec: {
      accessModes: ['ReadWriteOncePod'], selector: { matchLabels: { a: 'b' } }, resources: { requests: { storage: '1Gi' }, limits: { storage: '2Gi' } }, volumeName: 'a',
      storageClassName: 'a', volumeMode: 'Block', volumeAttributesClassName: 'a', dataSource: { apiGroup: 'example.com', kind: 'A', name: 'a' }, dataSourceRef: { apiGroup: 'example.com', kind: 'A', name: 'a' },
    },
    status: {
      phase: 'Bound', accessModes: ['ReadWriteOnce'], capacity: { storage: '1Gi' }, conditions: [{ type: 'Resizing', status: 'True' }], allocatedResources: { storage: '1Gi' },
      allocatedResourceStatuses: { storage: 'NodeResizePending' }, currentVolumeAttributesClassName: 'a', modifyVolumeStatus: { targetVolumeAttributesClassName: 'a', status: 'Pending' },
    },
  }],
  StorageClass: [STORAGE, '/storageclasses', {
    provisioner: driver, parameters: { a: 'b' }, reclaimPolicy: 'Retain', mountOptions: ['ro'], allowVolumeExpansion: true, volumeBindingMode: 'WaitForFirstConsumer',
    allowedTopologies: [{ matchLabelExpressions: [{ key: 'beta.kubernetes.io/os', values: ['a'] }] }],
  }],
  CSIDriver: [STORAGE, '/csidrivers', {
    spec: {
      attachRequired: false, podInfoOnMount: true, volumeLifecycleModes: ['Ephemeral'], storageCapacity: true, fsGroupPolicy: 'File',
      tokenRequests: [{ audience: 'a', expirationSeconds: 600 }], requiresRepublish: true, seLinuxMount: true, nodeAllocatableUpdatePeriodSeconds: 10,
    },
  }],
  CSINode: [STORAGE, '/csinodes', { spec: { drivers: [{ name: driver, nodeID: 'a', topologyKeys: ['example.com/zone'], allocatable: { count: 1 } }] } }],
  CSIStorageCapacity: [STORAGE, 'csistoragecapacities', { nodeTopology: { matchLabels: { 'beta.kubernetes.io/os': 'b' } }, storageClassName: 'a', capacity: '1Gi', maximumVolumeSize: '1Gi' }],
  VolumeAttachment: [STORAGE, '/volumeattachments', {
    spec: { attacher: driver, nodeName: 'a', source: { persistentVolumeName: 'a' } },
    status: { attached: true, attachmentMetadata: { a: 'b' }, attachError: error, detachError: error },
  }],
  'inline VolumeAttachment': [STORAGE, '/volumeattachments', {
    spec: { attacher: driver, nodeName: 'a', source: { inlineVolumeSpec: { accessModes: ['ReadWriteOnce'], csi: { driver, volumeHandle: 'h' }, persistentVolumeReclaimPolicy: 'Retain', volumeMode: 'Filesystem' } } },
  }],
  VolumeAttributesClass: [STORAGE, '/volumeattributesclasses', { driverName: driver, parameters: { a: 'b' } }],
  RuntimeClass: ['apis/node.k8s.io/v1', '/runtimeclasses', {
    handler: 'a', overhead: { podFixed: { cpu: '1' } },
    scheduling: { nodeSelector: { 'beta.kubernetes.io/os': 'b' }, tolerations: [{ key: 'a', operator: 'Equal', value: 'b', effect: 'NoExecute', tolerationSeconds: 1 }] },
  }],
  CertificateSigningRequest: ['apis/certificates.k8s.io/v1', '/certificatesigningrequests', {
    ...signingRequest(),
    status: { certificate: pem('CERTIFICATE', CERTIFICATE), conditions: [{ type: 'Failed', status: 'True', reason: 'R', message: 'm', lastUpdateTime: TIME, lastTransitionTime: TIME }] },
  }],
  DeviceClass: [DEVICES, '/deviceclasses', { spec: { selectors, config: [{ opaque }], extendedResourceName: 'example.com/a' } }],
  ResourceClaim: [DEVICES, 'resourceclaims', {
    spec: { devices },
    status: {
      allocation: {
        devices: { results: [{ request: 'b/c', ...device, tolerations: [{ key: 'a' }], bindingConditions: ['A'], bindingFailureConditions: ['B'], consumedCapacity: { a: '1' } }], config: [{ source: 'FromClaim', requests: ['a'], opaque }] },
        nodeSelector: nodes, allocationTimestamp: TIME,
      },
      reservedFor: [{ apiGroup: 'example.com', resource: 'a', name: 'a', uid: 'a' }],
      devices: [{
        ...device, data: { a: 1 }, conditions: [{ type: 'Ready', status: 'True', reason: 'R', message: 'm', lastTransitionTime: TIME }],
        networkData: { interfaceName: 'a', ips: ['192.0.2.1/24'], hardwareAddress: 'a' },
      }],
    },
  }],
  ResourceClaimTemplate: [DEVICES, 'resourceclaimtemplates', {
    spec: { metadata: { labels: { a: 'b' }, annotations: { a: 'b' } }, spec: { devices: { requests: [{ name: 'a', exactly: { deviceClassName: 'a', tolerations: [{ key: 'a' }] } }] } } },
  }],
  ResourceSlice: [DEVICES, '/resourceslices', {
    spec: {
      driver, pool: { name: 'a/b', generation: 1, resourceSliceCount: 1 }, nodeSelector: nodes, sharedCounters: [{ name: 'a' }],
      devices: [{
        name: 'a', attributes: { a: { int: 1 }, 'example.com/b': { version: '1.0.0' }, c: { string: 'a' }, d: { bool: false } }, capacity: { memory: { value: '1Gi', requestPolicy: { default: '1' } } },
        taints: [{ key: 'a', effect: 'NoSchedule' }], nodeName: 'a', bindsToNode: true, allowMultipleAllocations: true,
      }],
    },
  }],
}
