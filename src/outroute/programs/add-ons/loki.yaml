apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: loki}
spec:
  description: Stores logs. Its parts call each other by pod address.
  upstream:
    - grafana/loki pkg/analytics/stats.go
    - grafana/loki pkg/analytics/reporter.go
    - grafana/loki pkg/ruler/base/notifier.go
    - grafana/loki pkg/storage/chunk/client/aws/s3_storage_client.go
    - grafana-community/helm-charts charts/loki/values.yaml
  language: go
  client: go
  images: ["*/loki", "*/enterprise-logs"]
  charts:
    - {name: loki, env: global.extraEnv, otherEnv: [singleBinary.extraEnv]}
  calls:
    - to: pods
      port: 9095
      purpose: its other parts
      symptom: "rpc error: code = Unavailable"
      unless: {common.instance_addr|common.ring.instance_addr: 127.0.0.1}
    - url: "https://stats.grafana.org"
      purpose: usage statistics
      harmless: true
      unless: {analytics.reporting_enabled|--reporting.enabled: "false"}
      ownProxy: {url: --reporting.proxy-url|analytics.proxy_url}
    - url: "{ruler.alertmanager_url}"
      purpose: alerts
      optional: true
      unless: {--target: "*ingester|querier|query-*|distributor|compactor|index-*|read|write"}
      ownProxy: {ignoresVariables: true, advice: "Its ruler cannot use a proxy: name an Alertmanager in the cluster, which can."}
    - each: common.storage.s3|storage_config.aws
      url: "https://{bucketnames}.s3.{region|@region}.amazonaws.com"
      <<: &store {purpose: object store, optional: true}
      unless: {endpoint: "*"}
    - {<<: *store, each: common.storage.s3|storage_config.aws, url: "https://{endpoint}", unless: {insecure: "true"}}
    - {<<: *store, each: common.storage.s3|storage_config.aws, url: "http://{endpoint}", when: {insecure: "true"}}
    - {<<: *store, each: common.storage.gcs|storage_config.gcs, url: "https://storage.googleapis.com"}
    - <<: *store
      each: common.storage.azure|storage_config.azure
      url: "https://{account_name}.{endpoint_suffix|=blob.core.windows.net}"
