apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: sealed-secrets}
spec:
  description: Decrypts SealedSecrets.
  upstream:
    - bitnami-labs/sealed-secrets pkg/controller/main.go
    - bitnami-labs/sealed-secrets helm/sealed-secrets/values.yaml
  language: go
  client: go
  images: ["*/sealed-secrets-controller", "*/sealed-secrets"]
  insideOnly: true
  calls:
    - {to: kubernetesAPI}
