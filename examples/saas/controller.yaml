apiVersion: controllers.edgeplane.dev/v1
kind: WebhookController
metadata: { name: databases }
spec:
  export: databases
  for: { apiVersion: saas.example.com/v1, resource: databases }
  owns: [{ apiVersion: v1, resource: configmaps }]
  clientConfig:
    service: { namespace: default, name: databases }
