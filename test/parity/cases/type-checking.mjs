// Recorded with one more controller: see ../README.md.
import { ADMISSION, amend, policy, resourceRule, STATUS } from './_ext.mjs'

const POLICIES = `${ADMISSION}/validatingadmissionpolicies`
const deployments = resourceRule('deployments', { apiGroups: ['apps'] })
const checking = (...expressions) => expressions.map((expression) => ({ expression }))

async function checked(t, generation) {
  await t.until(`${POLICIES}/${t.id}`, ({ body }) => body.status.observedGeneration === generation)
  await t.get(`${POLICIES}/${t.id}`, generation === 1 ? STATUS : { pick: ({ status }) => status.typeChecking?.expressionWarnings })
}

export default {
  async 'a policy is told where its expressions do not fit the kinds that it matches'(t) {
    await t.given(POLICIES, policy(t, {
      matchConstraints: { resourceRules: [deployments, resourceRule('replicasets', { apiGroups: ['apps'] }), resourceRule('pods/status'), resourceRule('nothings')] },
      paramKind: { apiVersion: 'v1', kind: 'ConfigMap' },
      variables: [{ name: 'replicas', expression: 'object.spec.replicas' }],
      matchConditions: [{ name: 'c', expression: 'object.other == 1' }],
      validations: [
        ...checking('object.spec.replicas > 1 && object.metadata.labels.a == "b" && object.metadata.namespace == "a"', 'object.replicas > 1', "oldObject.spec.replicas > '1'", 'object.spec.paused == true', 'params.spec.a == 1', 'variables.replicas == "1"'),
        { expression: 'true', messageExpression: '"has " + object.spec.replicas' },
      ],
    }))
    await checked(t, 1)
    await amend(t, `${POLICIES}/${t.id}`, { spec: { validations: checking('object.spec.replicas > 1') } })
    await checked(t, 2)
  },
  async 'a rule with a wildcard is not type-checked'(t) {
    await t.given(POLICIES, policy(t, { matchConstraints: { resourceRules: [{ ...deployments, apiVersions: ['*'] }, { ...deployments, apiGroups: ['*'] }, { ...deployments, resources: ['*'] }] }, validations: checking('object.replicas > 1') }))
    await checked(t, 1)
  },
  async 'a policy on a core kind names it without a group'(t) {
    await t.given(POLICIES, policy(t, { validations: checking('object.spec.a == object.other') }))
    await checked(t, 1)
  },
}
