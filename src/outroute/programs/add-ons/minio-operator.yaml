apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: minio-operator}
spec:
  description: Makes MinIO's tenants, and calls each by its Service name.
  upstream:
    - minio/operator pkg/controller/operator.go
    - minio/operator pkg/apis/minio.min.io/v2/types.go
    - minio/operator helm/operator/values.yaml
  language: go
  client: go
  images: ["*/minio/operator"]
  charts:
    - {name: operator, env: operator.env}
  pods:
    - {group: minio.min.io, kind: Tenant, plural: tenants, program: minio, env: spec.env}
  calls:
    - {to: kubernetesAPI}
  resources:
    - group: minio.min.io
      kind: Tenant
      plural: tenants
      purpose: health checks
      calls:
        - {url: "https://minio.{metadata.namespace}.svc.{@domain}"}
