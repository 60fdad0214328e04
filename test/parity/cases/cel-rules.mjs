// The finer points of x-kubernetes-validations: wording, estimated and real cost, ratcheting, corners of the libraries.
import { amend, array, CODE, crdPath, DRY, install, integer, is, keyed, map, object, QUIET, ruled, schemas, set, settle, short, string, truths, version, widget } from './_ext.mjs'

const upTo = (maxItems, schema) => ({ ...schema, maxItems })
const format = (name) => ({ ...short, format: name })
const pair = object({ a: integer, b: integer })

/** Notes each cause in full, in an order that does not depend on the server's. */
async function causes(t, path, body) {
  const answer = await t.post(path + DRY, body, QUIET)
  t.see('causes', answer.body.details?.causes?.map(({ field, reason, message }) => `${field} ${reason} ${message}`).sort() ?? answer.status)
}

export default {
  async 'a refusal quotes the value or its type, and names the rule'(t) {
    const never = (schema, rest) => ruled(schema, { rule: 'false', ...rest })
    const spec = object({
      n: never(integer), s: never(short, { message: ' padded ' }), l: never(array(integer)), o: never(pair), io: never({ 'x-kubernetes-int-or-string': true }),
      twice: never(short, { reason: 'FieldValueDuplicate' }), needed: never(short, { reason: 'FieldValueRequired' }), below: never(pair, { fieldPath: '.a' }),
      keyed: never(map(integer), { fieldPath: "['x.y']" }), deep: never(object({ m: map(pair) }), { fieldPath: '.m.k.a' }),
      broken: ruled(pair, 'self.a > 0'), zero: ruled(integer, '1 / self > 0'), mixed: ruled({ 'x-kubernetes-int-or-string': true }, 'self > 1'),
    })
    const path = await install(t, spec, { root: ruled(object({ spec }), 'false', { rule: 'false', fieldPath: '.spec.n', message: 'from the root' }) })
    await causes(t, path, widget(t, 'a', { n: 1, s: 'x', l: [1], o: {}, io: 'x', twice: 'x', needed: 'x', below: {}, keyed: {}, deep: {}, broken: {}, zero: 0, mixed: 'x' }))
  },

  async 'the estimate grows with the number of values that a rule stands on'(t) {
    const rule = "self.matches('^[a-z]+$')"
    const text = ruled({ type: 'string', maxLength: 1000 }, rule)
    await schemas(t, {
      'just within': upTo(12453, array(text)),
      'just beyond': upTo(12454, array(text)),
      'in an unbounded list': array(text),
      'in a bounded map': map(text, { maxProperties: 100 }),
      'eleven that are each within': object(Object.fromEntries(Array.from({ length: 11 }, (_, i) => [`f${i}`, upTo(12400 + i, array(text))]))),
      'a message of unknown length': ruled(integer, { rule: 'true', messageExpression: "'is ' + string(self)" }),
      'a formatted message': ruled(integer, { rule: 'true', messageExpression: "'is %d'.format([self])" }),
    })
  },

  async 'a run is stopped at the cost limit of one rule'(t) {
    const path = await install(t, ruled(upTo(1000, array(integer)), 'self.all(a, self.all(b, a >= 0))'))
    for (const length of [440, 450]) await causes(t, path, widget(t, 'a', Array(length).fill(1)))
  },

  async 'runs are stopped at the cost limit of one object'(t) {
    const path = await install(t, object({ list: ruled(upTo(400, array(integer)), ...Array(13).fill('self.all(a, self.all(b, a >= 0))')) }))
    for (const length of [385, 400]) await causes(t, path, widget(t, 'a', { list: Array(length).fill(1) }))
  },

  async 'a tolerated value brings a warning, and an item is tolerated only with its list or its key'(t) {
    const shape = (n) => object({ plain: upTo(8, array(n)), byName: upTo(8, keyed(object({ name: short, n }), 'name')), other: integer })
    const path = await install(t, shape(integer))
    const [a, b] = [{ name: 'a', n: -1 }, { name: 'b', n: 1 }]
    await t.given(path, widget(t, 'a', { plain: [-1], byName: [a] }))
    await amend(t, crdPath(t), { spec: { versions: [version(shape(ruled(integer, 'self >= 0')))] } })
    await settle(t, path, widget(t, 'b', { plain: [-1] }), is(422))
    for (const spec of [{ other: 1 }, { plain: [-1, 1] }, { byName: [b, a] }, { byName: [{ ...a, name: 'c' }] }]) await t.patch(`${path}/a${DRY}`, 'merge', { spec }, CODE)
  },

  async 'a rule needs a schema with a type, and well-formed neighbours'(t) {
    await schemas(t, {
      'no type': ruled({ 'x-kubernetes-preserve-unknown-fields': true }, 'true'),
      'an empty rule beside a wrong one': ruled(integer, 'nothing', ''),
      'a line break without a message': ruled(integer, 'true &&\ntrue'),
      'a wrong rule below an empty one': ruled(object({ n: ruled(integer, 'nothing') }), ''),
      'an empty rule below a wrong one': ruled(object({ n: ruled(integer, '') }), 'nothing'),
      'optionalOldSelf false': ruled(integer, { rule: 'true', optionalOldSelf: false }),
      'oldSelf in a set': upTo(8, set(ruled(integer, 'self == oldSelf'))),
      'oldSelf in a map': map(ruled(integer, 'self == oldSelf'), { maxProperties: 8 }),
      'oldSelf in a message only': upTo(8, array(ruled(short, { rule: 'true', messageExpression: 'oldSelf' }))),
      'a fieldPath into a list': ruled(object({ l: array(pair) }), { rule: 'true', fieldPath: '.l.a' }),
    })
  },

  async 'literals are checked with the CRD'(t) {
    const rules = ["self.matches('(')", "self.find('(') == ''", "duration('1d') > duration('1s')", "int('x') == 1", '1 / 0 == 1', "'%d'.format([self]) == ''", "'%s %s'.format([self, 1]) == ''", '[1, dyn(1)] == []', 'self == null', 'dyn(true)', '[1].sort() == [1]']
    await schemas(t, Object.fromEntries(rules.map((rule) => [rule, ruled(short, rule)])))
  },

  async 'null fields are absent, and sets and list-maps join by identity'(t) {
    const schema = object({ none: { ...short, nullable: true }, tags: upTo(4, set(short)), items: upTo(4, keyed(object({ name: short, n: integer }), 'name')), ttl: format('duration'), at: format('date-time'), free: map(string, { maxProperties: 2 }) })
    const value = { none: null, tags: ['a', 'b'], items: [{ name: 'a', n: 1 }, { name: 'b', n: 2 }], ttl: '3 days', at: '2001-02-03T23:00:00-02:00', free: { constructor: 'x' } }
    await truths(t, schema, value, [
      'has(self.none)', "self.tags == ['b', 'a']", "['b', 'a'] == self.tags", "size(self.tags + ['a', 'c']) == 3", 'self.items == [self.items[1], self.items[0]]', 'size(self.items + self.items) == 2',
      "self.ttl == duration('72h')", "string(self.at) == '2001-02-03T23:00:00-02:00'", "self.at.getHours('Europe/Paris') == 2", "self.at.getHours('Nowhere') == 2", 'has(self.free.constructor)', 'has(self.free.toString)',
    ])
  },

  async 'the libraries keep their quirks'(t) {
    await truths(t, short, 'hello', [
      "quantity('1000m').isInteger()", "quantity('1.5k').isInteger()", "quantity('1.5Gi').isInteger()", "self.indexOf('l', 9) == -1", "self.findAll('l*') == ['', '', 'll', '']", "self.replace('', '-', 2) == '-h-ello'",
      "'%.2f %.0f'.format([1234.5, 2.5]) == '1,234.50 2'", `'%s'.format([[1.5, self]]) == '[1.500000, "hello"]'`, "string(1000000.0) == '1e+06'", "url('http://[::1]:80/b c').getEscapedPath() == '/b%20c'",
      "semver('1.0.0+a') == semver('1.0.0')", "semver('v01.2', true).minor() == 2", "{'a': 1}.transformMapEntry(k, v, {v: k}) == {1: 'a'}", '[?optional.none(), 1].first().optMap(n, n + 1) == optional.of(2)',
    ])
  },
}
