apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: tempo}
spec:
  description: Stores traces. Its parts call each other by pod address.
  upstream:
    - grafana/tempo pkg/usagestats/stats.go
    - grafana/tempo modules/querier/worker/worker.go
    - grafana/tempo tempodb/backend/s3/config.go
    - grafana/tempo tempodb/backend/gcs/config.go
    - grafana/tempo tempodb/backend/azure/config.go
    - grafana-community/helm-charts charts/tempo/values.yaml
    - grafana/helm-charts charts/tempo-distributed/values.yaml
  language: go
  client: go
  images: ["*/tempo", "*/enterprise-traces"]
  charts:
    - {name: tempo, env: tempo.extraEnv}
    - {name: tempo-distributed, env: global.extraEnv}
  calls:
    - to: pods
      port: 9095
      purpose: its other parts
      symptom: "rpc error: code = Unavailable"
      when: {--target: "*"}
      unless: {--target: all}
    - url: "https://stats.grafana.org"
      purpose: usage statistics
      harmless: true
      unless: {usage_report.reporting_enabled: "false"}
    - each: storage.trace.s3
      url: "https://{bucket}.{endpoint}"
      only: "*.amazonaws.com"
      purpose: object store
      optional: true
    - each: storage.trace.s3
      url: "https://{endpoint}"
      unless: {endpoint: "*.amazonaws.com"}
      purpose: object store
      optional: true
    - {each: storage.trace.gcs, url: "https://storage.googleapis.com", purpose: object store, optional: true}
    - each: storage.trace.azure
      url: "https://{storage_account_name}.blob.core.windows.net"
      purpose: object store
      optional: true
    - each: metrics_generator.storage.remote_write
      url: "{url}"
      purpose: remote write
      optional: true
      ownProxy: {optIn: proxy_from_environment, url: proxy_url, noProxy: no_proxy}
