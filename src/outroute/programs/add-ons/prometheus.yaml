apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: prometheus}
spec:
  description: Stores metrics. Only its Kubernetes discovery reads the variables unasked.
  upstream:
    - prometheus/common config/http_config.go
    - prometheus-operator/prometheus-operator pkg/apis/monitoring/v1/types.go
    - prometheus-operator/prometheus-operator pkg/apis/monitoring/v1/prometheus_types.go
    - prometheus-community/helm-charts charts/prometheus/values.yaml
  language: go
  client: go
  images: ["*/prometheus", "*/mirrored-prometheus-prometheus"]
  charts:
    - {name: prometheus, env: server.env}
  ownProxy: {ignoresVariables: true}
  calls:
    - {to: kubernetesAPI, unless: {"@files": "*scrape_configs*"}}
    - {to: kubernetesAPI, when: {"@files": "*kubernetes_sd_configs*"}}
    - each: remote_write
      url: "{url}"
      purpose: remote write
      ownProxy: &own {optIn: proxy_from_environment, url: proxy_url, noProxy: no_proxy}
    - {each: remote_read, url: "{url}", purpose: remote read, ownProxy: *own}
    - each: alerting.alertmanagers
      url: "{scheme|=http}://{static_configs.targets}"
      purpose: alerts
      ownProxy: *own
    - each: scrape_configs
      url: "{scheme|=http}://{static_configs.targets}"
      unless: {relabel_configs: "*"}
      purpose: scrapes
      ownProxy: *own
    - each: scrape_configs
      to: pods
      when: {kubernetes_sd_configs.role: pod|endpoint*}
      purpose: scrapes
      ownProxy: *own
  resources:
    - group: monitoring.coreos.com
      kind: Prometheus
      plural: prometheuses
      purpose: remote write
      calls: &remote
        - each: spec.remoteWrite
          url: "{url}"
          symptom: samples are dropped
          ownProxy: &field {optIn: proxyFromEnvironment, url: proxyUrl, noProxy: noProxy}
        - {each: spec.remoteRead, url: "{url}", purpose: remote read, symptom: queries fail, ownProxy: *field}
    - group: monitoring.coreos.com
      kind: PrometheusAgent
      plural: prometheusagents
      purpose: remote write
      calls: *remote
