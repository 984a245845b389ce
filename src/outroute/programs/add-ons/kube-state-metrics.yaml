apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: kube-state-metrics}
spec:
  description: Turns objects into metrics.
  upstream:
    - prometheus-community/helm-charts charts/kube-state-metrics/values.yaml
  language: go
  client: go
  images: ["*/kube-state-metrics"]
  charts:
    - {name: kube-state-metrics, env: env}
  calls:
    - {to: kubernetesAPI}
