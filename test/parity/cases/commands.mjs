// More of kubectl's commands.
import { amend, apps, configMap, core, named, pod, pods, QUIET, quota, user, workload } from './_ext.mjs'

const kubectl = (t, line, options) => t.kubectl(line.split(' '), options)
const manifest = (...items) => ({ stdin: JSON.stringify({ apiVersion: 'v1', kind: 'List', items }) })
const labelled = (name) => ({ apiVersion: 'v1', kind: 'ConfigMap', ...configMap(name, { k: 'v' }, { labels: { set: 'a' } }) })
const UNTIMED = { pick: (text) => text.replace(/\w{3}, \d\d \w{3} \d{4} [\d:]+ \+\d+/g, '<time>') }

export default {
  async 'kubectl apply prunes, and moves to the server side'(t) {
    await kubectl(t, 'apply -f -', manifest(labelled('a'), labelled('b')))
    await kubectl(t, 'apply --prune -l set=a --prune-allowlist=core/v1/ConfigMap -f -', manifest(labelled('a')))
    await kubectl(t, 'apply --server-side -f -', manifest({ ...labelled('a'), data: { other: 'v' } }))
    await t.get(core(t, 'configmaps/a'), { managedFields: true })
    await kubectl(t, 'replace --force -f -', manifest(labelled('a')))
  },
  async 'kubectl runs, exposes, sets and describes'(t) {
    await pods(t)
    await t.given(apps(t, 'deployments'), workload('a'))
    await kubectl(t, 'run a --image=app:1')
    await kubectl(t, 'expose deploy a --port=80 --cluster-ip=None')
    await kubectl(t, 'set image deploy/a c=app:2')
    await kubectl(t, 'autoscale deploy a --max=3')
    await kubectl(t, 'get all -o wide')
    await kubectl(t, 'describe deploy,svc', UNTIMED)
    await kubectl(t, 'rollout status deploy/a --watch=false')
    await kubectl(t, 'delete all --all')
  },
  async 'kubectl describes a namespace and lists events'(t) {
    await quota(t, { secrets: '2' })
    const { metadata } = await t.given(core(t, 'configmaps'), named('a'))
    await t.given(core(t, 'events'), named('a', { involvedObject: { apiVersion: 'v1', kind: 'ConfigMap', name: 'a', namespace: t.ns, uid: metadata.uid }, reason: 'Seen', message: 'm', type: 'Normal' }))
    await kubectl(t, `describe ns ${t.ns}`)
    await kubectl(t, 'describe cm a')
    await kubectl(t, 'events --for cm/a')
    await kubectl(t, 'get events --sort-by=.reason')
  },
  async 'kubectl grants and asks about rights'(t) {
    const { name } = user(t)
    await kubectl(t, 'create role a --verb=get --resource=pods,deployments/scale')
    await kubectl(t, `create rolebinding a --role=a --user=${name}`)
    await t.until(core(t, 'pods/none'), ({ status }) => status === 404, { as: name })
    for (const question of ['get pods', 'list pods']) await kubectl(t, `auth can-i ${question} --as=${name}`)
    await kubectl(t, `auth can-i --list --as=${name}`, { pick: (text) => text.split('\n').sort() })
    await kubectl(t, `auth whoami --as=${name}`)
  },
  async 'kubectl drains a node'(t) {
    await t.given('/api/v1/nodes', named(t.id))
    await t.given(await pods(t), pod('a', { nodeName: t.id }))
    await amend(t, core(t, 'pods/a/status'), { status: { phase: 'Succeeded' } })
    await kubectl(t, `taint node ${t.id} a=b:NoSchedule`)
    await kubectl(t, `drain ${t.id}`)
    await kubectl(t, `uncordon ${t.id}`, QUIET)
    await kubectl(t, `get node ${t.id}`)
  },
}
