apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: blackbox-exporter}
spec:
  description: Probes endpoints. A module ignores the variables until it says otherwise.
  upstream:
    - prometheus/blackbox_exporter prober/http.go
    - prometheus/blackbox_exporter CONFIGURATION.md
    - prometheus-community/helm-charts charts/prometheus-blackbox-exporter/values.yaml
  language: go
  client: go
  images: ["*/blackbox-exporter"]
  charts:
    - {name: prometheus-blackbox-exporter, env: extraEnv}
  resources:
    - group: monitoring.coreos.com
      kind: Probe
      plural: probes
      purpose: probes
      calls:
        - url: "{spec.targets.staticConfig.static}"
          when: {spec.targets.staticConfig.static: "http*"}
          unless: {"@files": "*proxy_url*|*proxy_from_environment*"}
          optional: true
          symptom: probe_success is 0
          ownProxy: &own {ignoresVariables: true, advice: "Set `proxy_from_environment: true` or `proxy_url` under the module's `http`."}
    - group: ""
      kind: ConfigMap
      plural: configmaps
      purpose: probes
      name: "*prometheus*"
      calls:
        - each: data.*.scrape_configs
          url: "{static_configs.targets}"
          only: http*
          when: {metrics_path: /probe}
          unless: {"@files": "*proxy_url*|*proxy_from_environment*"}
          optional: true
          symptom: probe_success is 0
          ownProxy: *own
