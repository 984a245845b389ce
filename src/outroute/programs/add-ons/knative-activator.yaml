apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: knative-activator}
spec:
  description: Holds requests for Knative's Revisions, and passes them to their pods.
  upstream:
    - knative/serving config/core/deployments/activator.yaml
    - knative/serving cmd/activator/main.go
  language: go
  client: go
  images: ["*/serving/cmd/activator"]
  calls:
    - {to: kubernetesAPI}
    - {to: pods, port: 8012, purpose: requests to Revisions}
