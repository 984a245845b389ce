apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: argo-workflows-controller}
spec:
  description: Runs Workflows, each step as a pod.
  upstream:
    - argoproj/argo-workflows config/config.go
    - argoproj/argo-helm charts/argo-workflows/values.yaml
  language: go
  client: go
  images: ["*/workflow-controller"]
  charts:
    - {name: argo-workflows, env: controller.extraEnv}
  pods:
    - group: argoproj.io
      kind: Workflow
      plural: workflows
      advice: "Run `outroute operator`, or set the chart's `mainContainer.env` and `executor.env`."
  calls:
    - {to: kubernetesAPI}
