apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: jaeger}
spec:
  description: Stores traces.
  upstream:
    - jaegertracing/jaeger internal/storage/elasticsearch/esclient/roundtripper.go
    - jaegertracing/helm-charts charts/jaeger/values.yaml
  language: go
  client: go
  images: ["*/jaeger", "*/jaeger-collector", "*/jaeger-query", "*/jaeger-ingester", "*/jaegertracing/all-in-one"]
  charts:
    - {name: jaeger, env: jaeger.extraEnv}
  calls:
    - url: "{$ES_SERVER_URLS|--es.server-urls|extensions.jaeger_storage.backends.*.*.server_urls}"
      purpose: trace storage
