apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: alloy}
spec:
  description: Collects telemetry. Its Prometheus and Loki writers ignore the variables until a block says otherwise.
  upstream:
    - grafana/alloy internal/component/common/config/types.go
    - grafana/alloy internal/usagestats/stats.go
    - grafana/alloy internal/alloycli/cmd_run.go
    - grafana/alloy operations/helm/charts/alloy/values.yaml
  language: go
  client: go
  images: ["*/alloy"]
  configSyntax: alloy
  charts:
    - {name: alloy, env: alloy.extraEnv}
  calls:
    - {to: kubernetesAPI}
    - {url: "https://stats.grafana.org", purpose: usage statistics, harmless: true, unlessFlag: [disable-reporting]}
    - each: prometheus.remote_write.endpoint
      url: "{url}"
      purpose: remote write
      ownProxy: &own {optIn: proxy_from_environment, url: proxy_url, noProxy: no_proxy}
    - {each: loki.write.endpoint, url: "{url}", purpose: log pushes, ownProxy: *own}
    - {each: pyroscope.write.endpoint, url: "{url}", purpose: profile pushes, ownProxy: *own}
    - {each: otelcol.exporter.otlp.client, url: "https://{endpoint}", purpose: OTLP exporter, client: grpc-go}
    - {each: otelcol.exporter.otlphttp.client, url: "{endpoint}", purpose: OTLP exporter, ownProxy: {url: proxy_url}}
