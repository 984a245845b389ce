apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: prometheus-config-reloader}
spec:
  description: Tells the program beside it to read its configuration again.
  upstream:
    - prometheus-operator/prometheus-operator cmd/prometheus-config-reloader/main.go
  language: go
  client: go
  images: ["*/prometheus-config-reloader"]
  calls:
    - {url: "{--reload-url}", purpose: reloads}
