apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: websites.examples.edgeplane.dev
spec:
  group: examples.edgeplane.dev
  names: { kind: Website, plural: websites }
  scope: Namespaced
  versions:
    - name: v1
      served: true
      storage: true
      subresources: { status: {} }
      additionalPrinterColumns:
        - { name: Phase, type: string, jsonPath: .status.phase }
      schema:
        openAPIV3Schema:
          description: One page, served by nginx.
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [html]
              properties:
                html: { type: string, description: The page. }
                replicas: { type: integer, minimum: 0, default: 1 }
            status:
              type: object
              properties:
                phase: { type: string, enum: [Pending, Ready] }
                observedGeneration: { type: integer, format: int64 }
