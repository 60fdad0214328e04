apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: { name: databases.saas.example.com }
spec:
  group: saas.example.com
  scope: Namespaced
  names: { kind: Database, plural: databases }
  versions:
    - name: v1
      served: true
      storage: false
      subresources: { status: {} }
      additionalPrinterColumns:
        - { name: Host, type: string, jsonPath: .status.host }
        - { name: Ready, type: boolean, jsonPath: .status.ready }
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [size]
              properties:
                size: { type: string, enum: [small, large] }
            status:
              type: object
              properties:
                host: { type: string }
                ready: { type: boolean }
    - name: v2
      served: true
      storage: true
      subresources: { status: {} }
      additionalPrinterColumns:
        - { name: Host, type: string, jsonPath: .status.host }
        - { name: Ready, type: boolean, jsonPath: .status.ready }
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [size]
              properties:
                size: { type: string, enum: [small, large] }
                backups: { type: string, enum: [never, daily, hourly], default: daily }
            status:
              type: object
              properties:
                host: { type: string }
                ready: { type: boolean }
