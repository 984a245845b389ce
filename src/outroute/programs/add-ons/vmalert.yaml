apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: vmalert}
spec:
  description: Evaluates rules against VictoriaMetrics.
  upstream:
    - VictoriaMetrics/VictoriaMetrics lib/httputil/transport.go
    - VictoriaMetrics/helm-charts charts/victoria-metrics-alert/values.yaml
  language: go
  client: go
  images: ["*/vmalert"]
  charts:
    - {name: victoria-metrics-alert, env: server.env}
  calls:
    - {url: "{--datasource.url}", purpose: queries}
    - {url: "{--notifier.url}", purpose: alerts}
