apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: cert-manager-webhook}
spec:
  description: cert-manager's webhook, CA injector and start-up check, which call only the API.
  upstream:
    - cert-manager/cert-manager deploy/charts/cert-manager/values.yaml
  language: go
  client: go
  images: ["*/cert-manager-webhook", "*/cert-manager-cainjector", "*/cert-manager-startupapicheck"]
  insideOnly: true
  calls:
    - {to: kubernetesAPI}
