import { configMaps, quiet } from './_core.mjs'

const YAML = 'application/yaml'
const revisions = (t) => `/apis/apps/v1/namespaces/${t.ns}/controllerrevisions?dryRun=All`
const templates = (t) => `/api/v1/namespaces/${t.ns}/podtemplates?dryRun=All`

/** A ControllerRevision keeps any JSON, so it shows how a YAML value was read. */
const readYaml = (t, value) =>
  t.post(revisions(t), `metadata: {name: a}\nrevision: 1\ndata:\n  v: ${value}\n`, { type: YAML, pick: ({ data }) => data })

export default {
  async 'unquoted YAML has octals and the booleans of 1.1, but no dates and no base 60'(t) {
    await readYaml(t, '[010, 0o10, 08, 0x1F, 0b11, 1_000, 1e3, .5, 1., y, Off, oN, ~, 2001-01-01, =]')
    await readYaml(t, '1:30')
    await readYaml(t, '{1: a, y: b, 1.5: c}')
    await readYaml(t, '.inf')
  },
  async 'a YAML merge replaces the keys before it, and its first source wins'(t) {
    await readYaml(t, '{a: 1, <<: [{a: 2, b: 2}, {b: 3, c: 3}], c: 4}')
    await readYaml(t, '&loop [*loop]')
  },
  async 'YAML brackets and quotes may continue on any column'(t) {
    await readYaml(t, '[\n    a,\nb\n  ]')
    await readYaml(t, '"a\nb"')
  },
  async 'a quantity is stored in canonical form, unless its spelling already looks canonical'(t) {
    const sizes = ['0.5', '1000m', '1.5Gi', '1024Ki', '1.5e3', '1.500', '+1', '1E3', '0.1n', '100Ei', 1.5]
    const volumes = sizes.map((sizeLimit, index) => ({ name: `v${index}`, emptyDir: { sizeLimit } }))
    const spec = { containers: [{ name: 'a', image: 'a' }], volumes }
    const pick = ({ template }) => template.spec.volumes.map(({ emptyDir }) => emptyDir.sizeLimit)
    await t.post(templates(t), { metadata: { name: 'a' }, template: { spec } }, { pick })
  },
  async 'a null map value is empty, and base64 loses its line breaks but needs its padding'(t) {
    await t.post(configMaps(t), { metadata: { name: 'a' }, data: { a: null }, binaryData: { b: 'aG\nl=', c: [1, 2] } })
    await t.post(configMaps(t), { metadata: { name: 'b' }, binaryData: { b: 'aGk' } })
  },
  async 'a value of the wrong type is refused with its field and both types'(t) {
    for (const fields of [{ data: { a: 1 } }, { immutable: 'yes' }, { metadata: { name: 'a', generation: 1.5 } }, { metadata: [] }])
      await t.post(configMaps(t), { metadata: { name: 'a' }, ...fields }, { prose: true })
  },
  async 'OpenAPI v2 defines the built-in kinds, and has an ETag'(t) {
    const { text, headers } = await t.get('/openapi/v2', quiet)
    const { definitions } = JSON.parse(text, (key, value) => (key === 'description' ? undefined : value))
    for (const name of ['api.core.v1.ContainerPort', 'api.apps.v1.DeploymentSpec', 'apimachinery.pkg.util.intstr.IntOrString'])
      t.see(name, definitions[`io.k8s.${name}`])
    t.see('has an ETag', Boolean(headers.etag))
  },
}
