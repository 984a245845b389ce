apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: prometheus-adapter}
spec:
  description: Serves Prometheus's metrics as an aggregated API.
  upstream:
    - prometheus-community/helm-charts charts/prometheus-adapter/values.yaml
  language: go
  client: go
  images: ["*/prometheus-adapter"]
  charts:
    - {name: prometheus-adapter, env: env}
  calls:
    - {to: kubernetesAPI}
    - {url: "{--prometheus-url}", purpose: queries}
