apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: grafana}
spec:
  description: Shows dashboards. It queries each data source itself.
  upstream:
    - grafana/grafana pkg/infra/usagestats/service/usage_stats.go
    - grafana-community/helm-charts charts/grafana/values.yaml
  language: go
  client: go
  images: ["*/grafana", "*/grafana-oss", "*/grafana-enterprise", "*/mirrored-grafana-grafana"]
  charts:
    - {name: grafana, env: env, envForm: map}
    - {name: kube-prometheus-stack, env: grafana.env, envForm: map}
  calls:
    - url: "https://grafana.com"
      purpose: plugin downloads
      symptom: the container exits
      when: {$GF_INSTALL_PLUGINS|$GF_PLUGINS_PREINSTALL|$GF_PLUGINS_PREINSTALL_SYNC: "*"}
    - url: "https://storage.googleapis.com"
      purpose: plugin downloads
      optional: true
      when: {$GF_INSTALL_PLUGINS|$GF_PLUGINS_PREINSTALL|$GF_PLUGINS_PREINSTALL_SYNC: "*"}
    - {url: "https://grafana.com", purpose: update checks, harmless: true}
    - url: "https://stats.grafana.org"
      purpose: usage statistics
      harmless: true
      unless: {$GF_ANALYTICS_REPORTING_ENABLED: "false", "@files": "*reporting_enabled = false*"}
