// APIServices that name a service are only ever dry runs here: a dead one would hold up every namespace's deletion.
const PATH = '/apis/apiregistration.k8s.io/v1/apiservices'
const TABLE = 'application/json;as=Table;g=meta.k8s.io;v=v1'

const groupOf = (t) => `${t.id}.example.com`
const apiService = (t, spec = {}, metadata = {}) => ({
  metadata: { name: `v1.${groupOf(t)}`, ...metadata },
  spec: { group: groupOf(t), version: 'v1', groupPriorityMinimum: 100, versionPriority: 10, ...spec },
})
const service = { namespace: 'a', name: 'b' }

export default {
  async 'every built-in group and version has a local APIService'(t) {
    await t.get(`${PATH}?labelSelector=kube-aggregator.kubernetes.io/automanaged%3Donstart`, {
      pick: ({ items }) => items.map(({ metadata, spec, status }) => [metadata.name, spec, status.conditions[0].reason]),
    })
    await t.get(`${PATH}/v1.`)
    await t.get(`${PATH}/v1.apps`, { accept: TABLE, pick: ({ columnDefinitions, rows }) => [columnDefinitions, rows[0].cells.slice(0, 3)] })
  },

  async 'a new APIService gets a port, and a status only if it is local'(t) {
    const status = { conditions: [{ type: 'Mine', status: 'True' }] }
    await t.post(`${PATH}?dryRun=All`, { ...apiService(t, { service, caBundle: 'YQ==' }), status })
    await t.post(`${PATH}?dryRun=All`, { ...apiService(t), status })
    await t.post(`${PATH}?dryRun=All`, apiService(t, { service }), { accept: TABLE, pick: ({ rows }) => rows[0].cells.slice(0, 3) })
  },

  async 'an invalid APIService is refused with every cause'(t) {
    for (const object of [
      { metadata: { name: 'x' } },
      {},
      apiService(t, {}, { name: 'a/b' }),
      apiService(t, {}, { name: 'v2.other' }),
      apiService(t, {}, { generateName: 'x' }),
      apiService(t, { group: 'A_', version: '1x' }, { name: '1x.A_' }),
      apiService(t, { group: '', version: 'v2' }, { name: 'v2.' }),
      apiService(t, { groupPriorityMinimum: 20001, versionPriority: 1001 }),
      apiService(t, { groupPriorityMinimum: 20000, versionPriority: 1000 }),
      apiService(t, { groupPriorityMinimum: -1, versionPriority: 0 }),
      apiService(t, { caBundle: 'YQ==', insecureSkipTLSVerify: true }),
      apiService(t, { service: { port: 0 }, caBundle: 'YQ==', insecureSkipTLSVerify: true }),
      apiService(t, { service: { ...service, port: 65536 } }),
    ])
      await t.post(`${PATH}?dryRun=All`, object)
  },

  async 'an APIService and its status are updated apart'(t) {
    const made = await t.given(PATH, apiService(t))
    const path = `${PATH}/${made.metadata.name}`
    const mine = { conditions: [...made.status.conditions, { type: 'Mine', status: 'Unknown' }] }
    const changed = { metadata: { ...made.metadata, labels: { a: 'b' } }, spec: { ...made.spec, versionPriority: 11 }, status: mine }
    await t.put(`${path}?dryRun=All`, changed)
    await t.put(`${path}/status?dryRun=All`, changed)
    await t.put(`${path}/status?dryRun=All`, { ...made, status: { conditions: [{ type: 'Mine', status: 'x' }, { type: 'Other' }] } })
    await t.put(`${path}?dryRun=All`, apiService(t))
    await t.put(`${path}?dryRun=All`, { ...made, spec: { ...made.spec, version: 'v2' } })
    await t.send('DELETE', path)
  },

  async 'the served versions of a CRD have local APIServices for as long as it lasts'(t) {
    const crds = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions'
    const schema = { openAPIV3Schema: { type: 'object' } }
    const versions = [{ name: 'v1', served: true, storage: true, schema }, { name: 'v2', served: false, storage: false, schema }]
    const name = `things.${groupOf(t)}`
    await t.given(crds, { metadata: { name }, spec: { group: groupOf(t), scope: 'Cluster', names: { plural: 'things', kind: 'Thing' }, versions } })
    const path = `${PATH}/v1.${groupOf(t)}`
    await t.until(path, ({ status }) => status === 200)
    await t.get(`${PATH}/v2.${groupOf(t)}`)
    await t.send('DELETE', path, undefined, { quiet: true })
    await t.until(path, ({ status }) => status === 200)
    await t.send('DELETE', `${crds}/${name}`, undefined, { quiet: true })
    await t.until(path, ({ status }) => status === 404)
  },

  async 'a proxy needs a well-formed address of something that exists'(t) {
    const services = `/api/v1/namespaces/${t.ns}/services`
    await t.given(services, { metadata: { name: 'web' }, spec: { clusterIP: 'None', ports: [{ name: 'https', port: 443 }] } })
    for (const address of ['absent', 'https:absent:443', 'ftp:web:21', 'a:b:c:d', ':443', 'web:444']) await t.get(`${services}/${address}/proxy/`)
    await t.get(`/api/v1/nodes/${t.id}/proxy/metrics`)
    await t.get(`/api/v1/nodes/${t.id}:10250/proxy/`)
  },
}
