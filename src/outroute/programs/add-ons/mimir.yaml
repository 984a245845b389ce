apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: mimir}
spec:
  description: Stores metrics. Its parts call each other by pod address.
  upstream:
    - grafana/mimir pkg/usagestats/reporter.go
  language: go
  client: go
  images: ["*/mimir", "*/enterprise-metrics"]
  charts:
    - {name: mimir-distributed, env: global.extraEnv}
  calls:
    - {to: pods, port: 9095, purpose: its other parts, symptom: "rpc error: code = Unavailable"}
    - url: "https://stats.grafana.org"
      purpose: usage statistics
      harmless: true
      unless: {usage_stats.enabled|--usage-stats.enabled: "false"}
    - each: "*_storage.s3"
      url: "https://{bucket_name}.{endpoint|/common.storage.s3.endpoint}"
      only: "*.amazonaws.com"
      purpose: object store
      optional: true
    - each: "*_storage.s3"
      url: "https://{endpoint|/common.storage.s3.endpoint}"
      unless: {endpoint|/common.storage.s3.endpoint: "*.amazonaws.com"}
      purpose: object store
      optional: true
    - {each: "*_storage.gcs", url: "https://storage.googleapis.com", purpose: object store, optional: true}
    - url: "https://{common.storage.azure.account_name|blocks_storage.azure.account_name}.blob.core.windows.net"
      purpose: object store
      optional: true
