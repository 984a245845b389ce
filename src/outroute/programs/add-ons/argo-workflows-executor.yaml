apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: argo-workflows-executor}
spec:
  description: The container that Argo Workflows adds to each step's pod.
  upstream:
    - argoproj/argo-workflows workflow/artifacts/http/clients.go
    - argoproj/argo-helm charts/argo-workflows/values.yaml
  language: go
  client: go
  images: ["*/argoexec"]
  charts:
    - {name: argo-workflows, env: executor.env}
  calls:
    - {to: kubernetesAPI}
