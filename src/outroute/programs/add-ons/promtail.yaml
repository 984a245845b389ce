apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: promtail}
spec:
  description: Ships logs to Loki. A client ignores the variables until it says otherwise.
  upstream:
    - grafana/loki clients/pkg/util/client.go
    - prometheus/common config/http_config.go
    - grafana/helm-charts charts/promtail/values.yaml
  language: go
  client: go
  images: ["*/promtail"]
  charts:
    - {name: promtail, env: extraEnv}
  ownProxy: {ignoresVariables: true}
  calls:
    - {to: kubernetesAPI}
    - each: clients|client
      url: "{url}"
      purpose: log pushes
      ownProxy: {optIn: proxy_from_environment, url: proxy_url, noProxy: no_proxy}
