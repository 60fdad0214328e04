// The edges of paths, options, media types and selectors.
import {
  configMap, configMaps, deployment, deployments, givenLabelled, lease, leases, listVersion, meta, METADATA, METADATA_LIST, names, namespaces, nothing, query, quiet,
  secrets, TABLE,
} from './_core.mjs'

const YAML = 'application/yaml'
const one = async (t) => `${configMaps(t)}/${(await t.given(configMaps(t), configMap('a', { k: 'v' }))).metadata.name}`
const media = (t, label, { status, headers }) => t.see(label, [status, headers['content-type']])
const line = { pick: ({ type, object }) => [type, object?.metadata.name, object?.code, object?.reason] }

export default {
  async 'list options that are not numbers or booleans'(t) {
    await one(t)
    for (const options of [
      'limit=-1', 'limit=', 'limit=1.5', 'timeoutSeconds=x', 'timeoutSeconds=1', 'resourceVersion=x', 'resourceVersion=-1', 'resourceVersion=', 'allowWatchBookmarks=true',
      'sendInitialEvents=false', 'unknown=1', 'timeout=x', 'timeout=5', 'timeout=0', 'continue=', 'resourceVersion=0&limit=1', 'resourceVersion=0&resourceVersionMatch=NotOlderThan',
      'resourceVersion=x&resourceVersionMatch=Exact', 'labelSelector=a&labelSelector=!a', 'dryRun=x', 'continue=e30',
    ]) await t.get(`${configMaps(t)}?${options}`, names)
  },
  async 'options of a get'(t) {
    const path = await one(t)
    for (const options of ['resourceVersion=x', 'resourceVersion=999999999999', 'labelSelector=%21%21', 'limit=x', 'resourceVersionMatch=Exact']) await t.get(`${path}?${options}`, nothing)
    await t.get(`${path}x?resourceVersion=0`)
  },
  async 'options of a write'(t) {
    const path = await one(t)
    for (const options of ['dryRun=', 'dryRun=all', 'dryRun=All&dryRun=All', 'dryRun=All&fieldValidation=strict', `dryRun=All&fieldManager=${'m'.repeat(129)}`, 'dryRun=All&fieldManager=%01', 'dryRun=All&force=true']) {
      await t.post(`${configMaps(t)}?${options}`, configMap('b'), nothing)
      await t.put(`${path}?${options}`, configMap('a'), nothing)
      await t.patch(`${path}?${options}`, 'merge', {}, nothing)
    }
  },
  async 'bodies that are empty or not objects'(t) {
    const path = await one(t)
    for (const body of ['', '[]', '"a"', '{}', '{"metadata":null}', '{"metadata":{"name":"b"}} x', '{"Metadata":{"name":"b"}}']) {
      await t.post(`${configMaps(t)}?dryRun=All`, body, nothing)
      await t.put(`${path}?dryRun=All`, body, nothing)
      for (const type of ['merge', 'strategic', 'json']) await t.patch(`${path}?dryRun=All`, type, body, nothing)
    }
  },
  async 'paths with odd names, slashes and scopes'(t) {
    const path = await one(t)
    for (const other of [`${path}/`, `${configMaps(t)}/`, `${configMaps(t)}/A`, `${configMaps(t)}/a%25b`, `${configMaps(t)}/a%20b`, `${path}/status`, `${path}/a/b`, '/api/v1/configmaps/a', `${namespaces}/${t.ns}/nodes`,
      `${namespaces}/${t.ns}/namespaces`, `${namespaces}/${t.ns}/status`, `${namespaces}/${t.ns}/finalize`, `${namespaces}/UPPER/configmaps`, `${namespaces}/missing-${t.id}/configmaps/a`, `${namespaces}/${t.ns}/ConfigMaps`,
      `${namespaces}/${t.ns}/cm`, `${deployments(t)}/missing/scale`, `${deployments(t)}/missing/status`, `${deployments(t)}/missing/other`, '/apis/apps/v1/namespaces', '/apis/apps/v1/nothing', '/api/v1/bindings',
    ]) await t.get(other, nothing)
  },
  async 'methods that a path does not have'(t) {
    const path = await one(t)
    await t.given(deployments(t), deployment('a'))
    for (const method of ['HEAD', 'OPTIONS']) for (const other of [path, configMaps(t)]) t.see(method, (await t.send(method, other, undefined, quiet)).status)
    await t.post('/api/v1/configmaps', configMap('b', {}, { namespace: t.ns }), nothing)
    await t.put('/api/v1/configmaps/a', configMap('a', {}, { namespace: t.ns }), nothing)
    for (const other of ['/api/v1/configmaps?dryRun=All', `${namespaces}?dryRun=All`, `${deployments(t)}/a/status`, `${deployments(t)}/a/scale`]) await t.delete(other, undefined, nothing)
    await t.patch(configMaps(t), 'merge', {})
    await t.post(`${deployments(t)}/a/status`, {})
    await t.patch(`${namespaces}/${t.ns}/finalize`, 'merge', {})
    for (const other of ['/api', '/api/v1', '/apis/apps/v1']) t.see(`POST ${other}`, (await t.post(other, {}, quiet)).status)
  },
  async 'the root lists paths, and health checks can be asked one by one'(t) {
    await t.get('/', { pick: ({ paths }) => ['/api', '/api/v1', '/apis', '/apis/apps', '/apis/apps/v1', '/healthz', '/livez', '/readyz', '/version', '/openapi/v2', '/openapi/v3'].filter((path) => paths.includes(path)) })
    for (const path of ['/livez/ping', '/readyz/ping', '/healthz/ping', '/readyz/shutdown', '/readyz?exclude=ping']) await t.get(path)
    await t.get('/readyz?verbose', { pick: (text) => [text.split('\n')[0], text.split('\n').at(-2)] })
    for (const path of ['/nothing', '/readyz/nothing', '/api/v2', '/version/', '/openapi/v3/apis/nothing/v1', '/apis/nothing.example.com']) t.see(path, (await t.get(path, quiet)).status)
  },
  async 'what each Accept is answered with'(t) {
    const path = await one(t)
    for (const accept of ['', 'text/*', 'application/json;q=0.1,application/yaml', 'application/json;charset=utf-8', 'application/json;stream=watch', 'application/json;pretty=1',
      'application/json;as=Table', 'application/json;as=Table;v=v2;g=meta.k8s.io,application/json', 'application/yaml;as=Table;v=v1;g=meta.k8s.io', 'application/json;as=Other;v=v1;g=meta.k8s.io', 'application/cbor',
      'application/vnd.kubernetes.protobuf', 'application/vnd.kubernetes.protobuf;as=Table;v=v1;g=meta.k8s.io',
    ]) media(t, accept, await t.get(path, { accept, quiet: true }))
    for (const other of [`${path}x`, '/api', '/apis', '/api/v1', '/apis/apps']) for (const accept of [YAML, 'text/html']) media(t, `${other} ${accept}`, await t.get(other, { accept, quiet: true }))
    await t.get(`${path}x`, { accept: TABLE })
    await t.get(`${path}x`, { accept: 'text/html' })
  },
  async 'answers carry an audit id and forbid caching, and are indented on request'(t) {
    const path = await one(t)
    for (const other of [path, `${path}x`, configMaps(t), '/apis/apps/v1']) {
      const { headers } = await t.get(other, quiet)
      t.see(other, [headers['cache-control'], 'audit-id' in headers, headers['content-type']])
    }
    t.see('indented', (await t.get(`${path}?pretty=true`, quiet)).text.split('\n').slice(0, 3))
  },
  async 'writes answer as Tables and as metadata'(t) {
    const kind = { pick: ({ kind, apiVersion, rows }) => [kind, apiVersion, rows?.length] }
    for (const accept of [TABLE, METADATA, TABLE.replace('v1', 'v1beta1')]) {
      await t.post(configMaps(t), configMap('a'), { accept, ...kind })
      await t.patch(`${configMaps(t)}/a`, 'merge', {}, { accept, ...kind })
      await t.delete(`${configMaps(t)}/a`, undefined, { accept, ...kind })
    }
    for (const accept of [TABLE, METADATA_LIST]) await t.get(configMaps(t), { accept })
    await t.given(deployments(t), deployment('a'))
    for (const part of ['scale', 'status']) await t.get(`${deployments(t)}/a/${part}`, { accept: TABLE, pick: (table) => table.columnDefinitions.map(({ name }) => name) })
    await t.delete(deployments(t), undefined, { accept: TABLE, ...kind })
  },
  async 'the corners of label selector syntax'(t) {
    await givenLabelled(t, { a: { x: '1', in: 'in' }, b: { x: '' }, c: { 'example.com/y': '007' } })
    for (const labelSelector of [' ', 'x in ()', 'x in (,)', 'x in (1,)', 'x notin ()', 'x in(1)', 'x = 1', 'x=1,', ',x', 'x,,x', '!x=1', '! x', 'in', 'in in (in)', 'in=in', 'x=1=2', 'x===1', 'x>', 'x>-1', 'x>=1', 'example.com/y>6',
      'x!=', 'x in (1 2)', 'x IN (1)', 'x=1,x=2', '(x)', 'x=a b', 'x in (1,,2)', 'x=1;y=2', 'x=,in',
    ]) await t.get(query(configMaps(t), { labelSelector }), names)
  },
  async 'the corners of field selector syntax'(t) {
    await givenLabelled(t, { a: {}, b: {} })
    for (const fieldSelector of ['metadata.name=', 'metadata.name!=', 'metadata.name=a,', 'metadata.name = a', 'metadata.name=a,metadata.name=b', 'metadata.name=a\\,b', 'metadata.name=a/b', 'metadata.name=a=b', '=', '=a', ',',
      'metadata.namespace=other', 'metadata.name in (a)', 'metadata.uid=a', 'metadata.name=..',
    ]) await t.get(query(configMaps(t), { fieldSelector }), names)
    for (const path of [namespaces, '/api/v1/nodes', '/api/v1/persistentvolumes', '/apis/rbac.authorization.k8s.io/v1/clusterroles']) await t.get(query(path, { fieldSelector: 'metadata.namespace=a' }), names)
    await t.get(query(configMaps(t), { fieldSelector: 'metadata.name=a', limit: 1 }), { pick: ({ metadata }) => Object.keys(metadata) })
  },
  async 'a continue token goes on under another limit, a selector, or resourceVersion 0'(t) {
    await givenLabelled(t, { a: {}, b: { x: '1' }, c: {}, d: { x: '1' }, e: {} })
    const page = { pick: ({ items, metadata }) => [names.pick({ items }), metadata.remainingItemCount, 'continue' in metadata] }
    const { body } = await t.get(query(configMaps(t), { limit: 1 }), page)
    for (const options of [{}, { limit: 2 }, { limit: 4 }, { resourceVersion: 0, limit: 1 }, { labelSelector: 'x', limit: 1 }, { labelSelector: 'x', limit: 2 }, { resourceVersion: 0, resourceVersionMatch: 'NotOlderThan' }]) {
      await t.get(query(configMaps(t), { continue: body.metadata.continue, ...options }), page)
    }
    await t.get(query(configMaps(t), { limit: 1, labelSelector: 'x' }), page)
    await t.get(query(configMaps(t), { limit: 2, labelSelector: 'x' }), page)
    await t.get(query(configMaps(t), { limit: 1, labelSelector: '!x,none' }), page)
  },
  async 'the options of a watch'(t) {
    await one(t)
    for (const options of ['timeoutSeconds=x', 'limit=x', 'sendInitialEvents=true&resourceVersionMatch=Exact&resourceVersion=1']) await t.get(`${configMaps(t)}?watch=true&${options}&timeoutSeconds=1`)
    for (const options of ['watch=', 'watch=yes', 'watch=true&limit=1', 'watch=true&sendInitialEvents=true&resourceVersionMatch=NotOlderThan', 'watch=true&sendInitialEvents=false&resourceVersionMatch=NotOlderThan&resourceVersion=0', 'watch=true&resourceVersion=999999999999']) {
      const { status, text, headers } = await t.get(`${configMaps(t)}?${options}&timeoutSeconds=1`, { quiet: true, accept: 'application/json;stream=watch' })
      t.see(options, [status, headers['content-type'], text.match(/"type":"\w+"/g)])
    }
    for (const accept of [YAML, 'application/vnd.kubernetes.protobuf']) media(t, accept, await t.get(`${configMaps(t)}?watch=true&timeoutSeconds=1`, { accept, quiet: true }))
  },
  async 'a watch by field follows an object in and out, and sees a collection deleted'(t) {
    const resourceVersion = await listVersion(t, secrets(t))
    const stream = await t.watch(query(secrets(t), { watch: true, resourceVersion, fieldSelector: 'type!=Opaque' }))
    for (const [name, type] of [['a', 'Opaque'], ['b', 'example.com/b']]) await t.given(secrets(t), { metadata: { name }, type })
    await t.delete(secrets(t), undefined, names)
    await stream.take(2, line)
  },
  async 'metadata that a create or an update may not choose'(t) {
    const kept = meta('generation', 'generateName', 'finalizers', 'deletionGracePeriodSeconds', 'ownerReferences', 'labels')
    const owner = { apiVersion: 'example.com/v1', kind: 'Thing', name: 'a', uid: 'u' }
    const path = await one(t)
    for (const metadata of [{ generation: 5 }, { generation: -1 }, { deletionGracePeriodSeconds: 5 }, { finalizers: ['plain'] }, { finalizers: ['a/b', 'a/b'] }, { finalizers: ['orphan', 'foregroundDeletion'] }, { finalizers: [''] },
      { ownerReferences: [owner, owner] }, { ownerReferences: [{}] }, { generateName: 'A_' }, { labels: { a: null } }, { resourceVersion: '0' }, { creationTimestamp: 'x' }, { clusterName: 'a' },
    ]) {
      await t.post(`${configMaps(t)}?dryRun=All`, configMap('b', {}, metadata), kept)
      await t.put(`${path}?dryRun=All`, configMap('a', {}, metadata), kept)
      await t.patch(`${path}?dryRun=All`, 'merge', { metadata }, kept)
    }
    await t.post(`${configMaps(t)}?dryRun=All`, configMap('b', {}, { resourceVersion: '5' }), meta('resourceVersion'))
    await t.post(configMaps(t), configMap('c', {}, { resourceVersion: '0' }), nothing)
    for (const metadata of [{ name: null }, { namespace: null }, { namespace: 'other' }, { uid: null }, { resourceVersion: null }, null]) await t.patch(path, 'merge', { metadata }, nothing)
    for (const patch of [{ kind: 'Secret' }, { apiVersion: 'v2' }, { kind: null }]) await t.patch(path, 'merge', patch, nothing)
  },
  async 'an update that creates, with a resourceVersion, a uid or as a dry run'(t) {
    const put = (name, metadata, options = '') => t.put(`${leases(t)}/${name}${options}`, { ...lease(name, {}), metadata: { name, ...metadata } }, nothing)
    await put('a', { resourceVersion: '5' })
    await put('b', { uid: 'u' })
    await put('c', {}, '?dryRun=All')
    await put('D', {})
    await t.patch(`${leases(t)}/a`, 'merge', { metadata: { resourceVersion: null } }, nothing)
    await t.put(`${configMaps(t)}/a`, configMap('a', {}, { uid: 'u' }))
    await t.put(`${namespaces}/missing-${t.id}/configmaps/a`, configMap('a'))
    await t.patch(`${namespaces}/missing-${t.id}/configmaps/a`, 'merge', {})
    await t.delete(`${namespaces}/missing-${t.id}/configmaps/a`)
    await t.delete(`${namespaces}/missing-${t.id}/configmaps`)
    await t.get(leases(t), names)
  },
  async 'the edges of scale and status'(t) {
    await t.given(deployments(t), deployment('a'))
    const path = `${deployments(t)}/a`
    for (const scale of [{ spec: { replicas: -1 } }, { spec: {} }, { metadata: { name: 'a', uid: 'u' } }, { metadata: { name: 'b' } }, { metadata: {} }, { kind: 'Deployment', apiVersion: 'apps/v1' }, { status: { replicas: 9 }, metadata: { name: 'a', labels: { a: 'b' } } }]) {
      await t.put(`${path}/scale`, { metadata: { name: 'a' }, ...scale })
    }
    await t.patch(`${path}/scale?dryRun=All`, 'merge', { spec: { replicas: 7 } })
    await t.patch(`${path}/scale`, 'merge', { metadata: { uid: 'u' } })
    await t.patch(`${deployments(t)}/missing/scale`, 'merge', {})
    await t.patch(`${path}/status`, 'merge', { metadata: { annotations: { a: 'b' }, finalizers: ['a/b'] } }, meta('annotations', 'finalizers', 'generation'))
    await t.patch(path, 'merge', { metadata: { annotations: { a: 'c' } } }, meta('generation'))
  },
}
