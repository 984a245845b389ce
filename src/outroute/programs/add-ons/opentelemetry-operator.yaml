apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: opentelemetry-operator}
spec:
  description: Makes collectors, and passes its proxy variables to them.
  upstream:
    - open-telemetry/opentelemetry-operator internal/manifests/collector/container.go
    - open-telemetry/opentelemetry-operator internal/config/env.go
    - open-telemetry/opentelemetry-operator apis/v1beta1/common.go
    - open-telemetry/opentelemetry-helm-charts charts/opentelemetry-operator/values.yaml
  language: go
  client: go
  images: ["*/opentelemetry-operator"]
  exposesCredentials: it copies its variables' values into the pods that it makes
  charts:
    - {name: opentelemetry-operator, env: manager.extraEnvs}
  pods:
    - group: opentelemetry.io
      kind: OpenTelemetryCollector
      plural: opentelemetrycollectors
      inherits: true
      program: opentelemetry-collector
      env: spec.env
  calls:
    - {to: kubernetesAPI}
