// Ways to note many small variations in one case.
import { anything, DRY, group, install, outcome, QUIET, SPEC, table, widget } from './_ext.mjs'

export const FIELDS = { managedFields: true, pick: ({ metadata }) => ({ managedFields: metadata.managedFields }) }
export const YAML = { type: 'application/yaml' }
export const TABLE = 'application/json;as=Table;v=v1;g=meta.k8s.io'
export const generation = ({ metadata }) => metadata.generation

/** JSON text in which "@…@" loses its quotes, for numbers that JavaScript would respell. */
export const raw = (value) => JSON.stringify(value).replace(/"@([^"]*)@"/g, '$1')
export const warningsOf = ({ headers }) => headers.warning?.split(/(?:^|, )299 - /).slice(1).map((text) => JSON.parse(text))

/** Notes an answer's outcome and number of warnings, and `pick` of its body if it is a success. */
export const note = (t, label, answer, pick) =>
  t.see(label, { outcome: outcome(answer), warnings: warningsOf(answer)?.length, kept: answer.status < 300 ? pick?.(answer.body) : undefined })

/** Notes an answer's code with the very words of its refusal and warnings. */
export const words = (t, label, answer) => t.see(label, { status: answer.status, says: answer.body.message, warnings: warningsOf(answer) })

/** Notes a dry run of each patch. */
export async function edits(t, path, patches, pick, type = 'merge') {
  for (const [label, patch] of Object.entries(patches)) note(t, label, await t.patch(path + DRY, type, patch, QUIET), pick)
}

/** Notes what becomes of each text, written as the end of a widget in YAML. */
export async function yamls(t, texts) {
  const path = await install(t)
  for (const text of texts) {
    const body = `apiVersion: ${group(t)}/v1\nkind: Widget\nmetadata: {name: a}\nspec:\n${text}`
    note(t, JSON.stringify(text), await t.post(path + DRY, body, { ...YAML, ...QUIET }), SPEC.pick)
  }
}

/** Notes the cell that a column of each type shows for each value. */
export async function cells(t, types, values) {
  const path = await install(t, anything, { additionalPrinterColumns: types.map((type) => ({ name: type, type, jsonPath: '.spec.v' })) })
  for (const [i, v] of values.entries()) await t.given(path, raw(widget(t, `w${i}`, { v })))
  await table(t, path)
}
