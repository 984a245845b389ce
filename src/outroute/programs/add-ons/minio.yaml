apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: minio}
spec:
  description: An object store.
  upstream:
    - minio/minio internal/http/transports.go
    - minio/minio cmd/build-constants.go
    - minio/operator helm/tenant/values.yaml
  language: go
  client: go
  images: ["*/minio"]
  charts:
    - {name: tenant, env: tenant.env}
  calls:
    - {url: "https://dl.min.io", purpose: update checks, harmless: true, unless: {$MINIO_UPDATE: "off"}}
    - {url: "{$MINIO_IDENTITY_OPENID_CONFIG_URL}", purpose: identity provider}
