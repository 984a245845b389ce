apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: argo-events}
spec:
  description: Makes the pods of event sources and sensors.
  upstream:
    - argoproj/argo-helm charts/argo-events/values.yaml
  language: go
  client: go
  images: ["*/argo-events"]
  charts:
    - {name: argo-events, env: controller.env}
  calls:
    - {to: kubernetesAPI}
