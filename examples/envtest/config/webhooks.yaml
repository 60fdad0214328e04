apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: greetings
webhooks:
  - name: mutate.greetings.examples.edgeplane.dev
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig:
      service: { namespace: default, name: greeter, path: /mutate-examples-edgeplane-dev-v1-greeting }
    rules:
      - { apiGroups: [examples.edgeplane.dev], apiVersions: [v1], resources: [greetings], operations: [CREATE, UPDATE] }
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: greetings
webhooks:
  - name: validate.greetings.examples.edgeplane.dev
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig:
      service: { namespace: default, name: greeter, path: /validate-examples-edgeplane-dev-v1-greeting }
    rules:
      - { apiGroups: [examples.edgeplane.dev], apiVersions: [v1], resources: [greetings], operations: [CREATE, UPDATE] }
