apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: knative-autoscaler}
spec:
  description: Scales Knative's Revisions, by metrics that it reads from their pods.
  upstream:
    - knative/serving pkg/autoscaler/metrics/stats_scraper.go
    - knative/serving config/core/deployments/autoscaler.yaml
  language: go
  client: go
  images: ["*/serving/cmd/autoscaler"]
  calls:
    - {to: kubernetesAPI}
    - {to: pods, port: 9090, purpose: request metrics}
