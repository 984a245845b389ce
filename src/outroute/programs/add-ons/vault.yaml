apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: vault}
spec:
  description: Keeps secrets. Its peers join each other by name, and a cloud's key service may unseal it.
  upstream:
    - hashicorp/vault-helm values.yaml
    - hashicorp/vault-helm templates/server-statefulset.yaml
  language: go
  client: go
  images: ["*/hashicorp/vault", "*/vault-enterprise", "*/openbao"]
  charts:
    - {name: vault, env: server.extraEnvironmentVars, envForm: map}
  calls:
    - {to: kubernetesAPI, optional: true, when: {"@files": '*service_registration "kubernetes"*'}}
    - {url: "https://kms.{@region}.amazonaws.com", purpose: unsealing, when: {"@files": '*seal "awskms"*'}}
    - {url: "https://cloudkms.googleapis.com", purpose: unsealing, when: {"@files": '*seal "gcpckms"*'}}
    - url: "https://login.microsoftonline.com"
      purpose: unsealing
      optional: true
      when: {"@files": '*seal "azurekeyvault"*'}
