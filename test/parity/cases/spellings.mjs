// One value written in several ways: quantities, YAML, numbers and the cells of a Table.
import { anything, apps, claim, container, core, cronJob, DRY, install, job, merged, named, pod, pods, QUIET, table, template, widget, within, workload } from './_ext.mjs'
import { cells, edits, generation, note, raw, TABLE, YAML, yamls } from './_notes.mjs'

const limited = (memory, rest) => container({ resources: { limits: { memory } }, ...rest })
const templated = (memory) => ({ template: { spec: { containers: [limited(memory)] } } })
const digits = ({ text }) => text.match(/\b\d{16,}\b/g)

export default {
  async 'no kind counts a quantity in another spelling as a change'(t) {
    const kinds = {
      [apps(t, 'daemonsets')]: (memory) => workload('a', templated(memory)),
      [core(t, 'replicationcontrollers')]: (memory) => named('a', { spec: { template: template({ containers: [limited(memory)] }) } }),
      [core(t, 'podtemplates')]: (memory) => named('a', templated(memory)),
      [within(t, 'batch/v1', 'jobs')]: (memory) => job('a', templated(memory)),
      [within(t, 'batch/v1', 'cronjobs')]: (memory) => cronJob('a', { jobTemplate: { spec: job('', templated(memory)).spec } }),
      [core(t, 'persistentvolumeclaims')]: (storage) => claim('a', { resources: { requests: { storage } } }),
    }
    const pick = ({ metadata }) => ({ generation: metadata.generation, annotations: metadata.annotations })
    for (const [path, make] of Object.entries(kinds)) {
      await t.given(path, make('1Gi'))
      await edits(t, `${path}/a`, { [`${path} same`]: make('1073741824'), [`${path} more`]: make('1073741825') }, pick)
    }
  },
  async 'a pod keeps the new spelling of a quantity, wherever that stands'(t) {
    const path = await pods(t)
    const spec = (size, divisor) => ({
      initContainers: [limited(size, { name: 'i' })],
      containers: [limited(size, { env: [{ name: 'A', valueFrom: { resourceFieldRef: { resource: 'limits.memory', divisor } } }] })],
      volumes: [{ name: 'v', emptyDir: { sizeLimit: size } }],
    })
    await t.given(path, pod('a', spec('1Gi', '1')))
    const pick = (one) => [generation(one), one.spec.containers[0].resources, one.spec.volumes]
    await edits(t, `${path}/a`, { same: { spec: spec('1073741824', '1') }, more: { spec: spec('2Gi', '1') } }, pick, 'strategic')
    for (const part of ['status', 'resize']) await edits(t, `${path}/a/${part}`, { [part]: { spec: spec('1073741824', '1') } }, pick, 'strategic')
  },
  async 'text that looks like a quantity is compared as text'(t) {
    const env = (value) => ({ spec: { template: { spec: { containers: [container({ env: [{ name: 'A', value }] })] } } } })
    await t.given(apps(t, 'deployments'), merged(workload('a'), env('1Gi')))
    await edits(t, apps(t, 'deployments/a'), { env: env('1073741824') }, generation)
  },
  async 'a request may equal its limit in another spelling'(t) {
    const resources = { requests: { cpu: '1', memory: '1Gi', 'hugepages-2Mi': '2Mi', 'example.com/gpu': '1e3' }, limits: { cpu: '1000m', memory: '1073741824', 'hugepages-2Mi': '2097152', 'example.com/gpu': '1k' } }
    note(t, 'pod', await t.post((await pods(t)) + DRY, pod('a', { containers: [container({ resources })] }), QUIET), ({ status }) => status.qosClass)
  },

  async 'a block at the end of a body ends as the body does'(t) {
    await yamls(t, ['  a: |\n    x\n      ', '  a: |+\n    x\n\n  ', '  a: |+\n   ', '  a: |', '  a: >+\n    x\n\n    y', '  a: |2\n     x', '  a: |\r\n    x\r\n    y', '  a:\n  - |\n    x', '  a: |\n    x\n# end', '  a: >\n    x\n     y', '  a: |\n    x\n...', '  a: !!binary |\n    eA=='])
  },
  async 'a colon or a dash before a comma or a bracket belongs to the text in YAML'(t) {
    await yamls(t, ['{b: fe80::}', '{b: fe80::, c: 1}', '{b:}', '{b:, c: 1}', '[b:]', '[b: ]', '[b :]', '{"b":}', "['b':]", '[b:1, c: 1]', '{b:1}', '[-]', '[b, -, c]', '{b: -}', '[[b:],{c: d:}]', '["b:,", c:]', 'b:]', '|\n    [b:]\n', '[b:\n  ]', '[2001:db8::/32, http://b:80/c]'].map((text) => `  a: ${text}\n`))
  },
  async 'YAML may have a comment straight after a quote, and anything after its first document'(t) {
    await yamls(t, ['  a: "b"#c\n', "  a: 'b'#c\n", '  a: [b]#c\n', '  a: [b,#c\n  d]\n', '  a: |#c\n    b\n', '  a: b\n---\n[', '  a: b\n...\n}', '  a:\tb\n', "  a: \"b\\'c\"\n"])
  },

  async 'cells show numbers, lists and maps as Go prints them'(t) {
    await cells(t, ['string', 'integer', 'number', 'boolean'], [0.0001, 0.00001, 123456.5, -1234567.25, 1e6, '@2.0@', true, [1.5e-7, 'a<b'], { b: 1, a: null }, null, '', -2.7])
  },
  async 'a date column shows what is no time, and times long ago'(t) {
    await cells(t, ['date'], ['', 'null', '0001-01-01T01:00:00+01:00', '0001-01-01T00:00:01Z', '1600-01-01T00:00:00Z', '9999-01-01T00:00:00Z', '2020-01-01', 5])
  },
  async 'a cell shows the first of several values, and a built-in kind shows the zero time as unknown'(t) {
    const columns = ['.spec.list[*].v', '.spec.list[1:].v', '.spec.map.*', '.spec..v', '.spec.list'].map((jsonPath, i) => ({ name: `c${i}`, type: 'string', jsonPath }))
    const path = await install(t, anything, { additionalPrinterColumns: columns })
    await t.given(path, raw(widget(t, 'a', { list: [{ v: 1 }, { v: '@9007199254740993@' }, { v: 3 }], map: { a: 1e21 } })))
    await t.given(path, widget(t, 'b', { list: [{ v: 0.00002 }, { v: 2500000.5 }], map: { a: ['<&>', 1e21, 1e-7] } }))
    await table(t, path)
    await t.given(core(t, 'events'), named('a', { involvedObject: { namespace: t.ns }, firstTimestamp: '0001-01-01T00:00:00Z', lastTimestamp: '1600-01-01T00:00:00Z' }))
    await table(t, core(t, 'events/a'))
  },
  async 'each kind with a scale shows it as a Table'(t) {
    for (const plural of ['statefulsets', 'replicasets']) {
      await t.given(apps(t, plural), workload('a'))
      await table(t, apps(t, `${plural}/a/scale`))
    }
    await t.given(core(t, 'replicationcontrollers'), named('a', { spec: { template: template() } }))
    await table(t, core(t, 'replicationcontrollers/a/scale'))
    const path = await install(t, anything, { additionalPrinterColumns: [{ name: 'N', type: 'integer', jsonPath: '.spec.n' }], subresources: { status: {}, scale: { specReplicasPath: '.spec.n', statusReplicasPath: '.status.n' } } })
    await t.given(path, widget(t, 'a', { n: 2 }))
    await table(t, `${path}/a/scale`, ['Created At'])
    await table(t, `${path}/a/status`)
  },

  async 'a revision above 2^53 keeps its digits'(t) {
    const path = apps(t, 'controllerrevisions')
    const made = await t.post(path, raw(named('a', { revision: '@9007199254740993@', data: { n: '@9007199254740995@' } })), QUIET)
    t.see('made', digits(made))
    t.see('table', digits(await t.get(`${path}?includeObject=None`, { accept: TABLE, ...QUIET })))
    t.see('patched', digits(await t.patch(`${path}/a`, 'strategic', raw({ revision: '@9223372036854775807@' }), QUIET)))
  },
  async 'the data of a ControllerRevision keeps its text, and has sorted keys after a patch'(t) {
    const path = apps(t, 'controllerrevisions')
    const data = ({ text }) => /"data":(.*),"revision"/.exec(text)?.[1]
    const see = (label, answer) => t.see(label, [answer.status, data(answer)])
    see('json', await t.post(path, named('a', { revision: 1, data: { b: 1, a: { d: 1, c: 2 } } }), QUIET))
    see('read', await t.get(`${path}/a`, QUIET))
    see('yaml', await t.post(path, 'metadata: {name: b}\nrevision: 1\ndata: {b: 1, a: {d: 1, c: 2}}\n', { ...YAML, ...QUIET }))
    see('applied', await t.patch(`${path}/c?fieldManager=m`, 'apply', named('c', { apiVersion: 'apps/v1', kind: 'ControllerRevision', revision: 1, data: { b: 1, a: { d: 1, c: 2 } } }), QUIET))
    see('patched', await t.patch(`${path}/b`, 'strategic', { revision: 2 }, QUIET))
  },
}
