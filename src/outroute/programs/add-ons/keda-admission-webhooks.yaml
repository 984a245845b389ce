apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: keda-admission-webhooks}
spec:
  description: Validates KEDA's objects.
  upstream:
    - kedacore/charts keda/values.yaml
  language: go
  client: go
  images: ["*/keda-admission-webhooks"]
  insideOnly: true
  charts:
    - {name: keda, env: env}
  calls:
    - {to: kubernetesAPI}
