apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: opentelemetry-collector}
spec:
  description: Receives, processes and exports telemetry.
  upstream:
    - open-telemetry/opentelemetry-collector config/confighttp/client.go
    - open-telemetry/opentelemetry-collector config/configgrpc/configgrpc.go
    - open-telemetry/opentelemetry-helm-charts charts/opentelemetry-collector/values.yaml
  language: go
  client: go
  images: ["*/opentelemetry-collector", "*/opentelemetry-collector-contrib", "*/opentelemetry-collector-k8s", "*/aws-otel-collector", "*/splunk-otel-collector"]
  charts:
    - {name: opentelemetry-collector, env: extraEnvs}
  calls:
    - to: kubernetesAPI
      when: {"@files": "*k8sattributes*|*k8s_attributes*|*k8s_cluster*|*k8sobjects*|*kubernetes_sd*"}
    - {to: kubelets, purpose: kubelet statistics, when: {"@files": "*kubeletstats*|*kubelet_stats*"}, optional: true}
    - &grpc {each: exporters.otlp*, unless: {"@key": "otlp*http*"}, url: "https://{endpoint}", purpose: OTLP exporter, client: grpc-go, byAddress: ">=0.99,<0.113"}
    - &http {each: exporters.*, when: {"@key": "otlp*http*|prometheus*remote*write*|loki*|splunk_hec*|zipkin*|elasticsearch*"}, url: "{endpoint|endpoints|traces_endpoint|logs_endpoint|metrics_endpoint}", purpose: exporter, ownProxy: {url: proxy_url}}
    - {each: exporters.datadog*, url: "https://api.{api.site|=datadoghq.com}", purpose: Datadog exporter}
    - each: exporters.datadog*
      url: "https://trace.agent.{api.site|=datadoghq.com}"
      purpose: Datadog exporter
      optional: true
  resources:
    - group: opentelemetry.io
      kind: OpenTelemetryCollector
      plural: opentelemetrycollectors
      purpose: exporter
      calls:
        - {<<: *grpc, each: spec.config.exporters.otlp*}
        - {<<: *http, each: spec.config.exporters.*}
        - {to: kubernetesAPI, when: {spec.config.processors.k8s*attributes*|spec.config.receivers.k8s*: "*"}}
