apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: vmagent}
spec:
  description: VictoriaMetrics' scraper. Remote write follows the variables, and scrapes do not.
  upstream:
    - VictoriaMetrics/VictoriaMetrics app/vmagent/remotewrite/client.go
    - VictoriaMetrics/VictoriaMetrics lib/httputil/transport.go
    - VictoriaMetrics/VictoriaMetrics lib/promscrape/client.go
    - VictoriaMetrics/helm-charts charts/victoria-metrics-agent/values.yaml
  language: go
  client: go
  images: ["*/vmagent"]
  charts:
    - {name: victoria-metrics-agent, env: env}
  calls:
    - {to: kubernetesAPI}
    - {url: "{--remoteWrite.url}", purpose: remote write, ownProxy: {url: --remoteWrite.proxyURL}}
    - each: scrape_configs
      url: "{scheme|=http}://{static_configs.targets}"
      unless: {relabel_configs: "*"}
      purpose: scrapes
      ownProxy: {url: proxy_url, ignoresVariables: true}
