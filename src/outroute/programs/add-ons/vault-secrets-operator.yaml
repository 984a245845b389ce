apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: vault-secrets-operator}
spec:
  description: Copies Vault's secrets into the cluster.
  upstream:
    - hashicorp/vault-secrets-operator api/v1beta1/vaultconnection_types.go
    - hashicorp/vault-secrets-operator vault/config.go
    - hashicorp/vault-secrets-operator chart/values.yaml
  language: go
  client: go
  images: ["*/vault-secrets-operator"]
  charts:
    - {name: vault-secrets-operator, env: controller.manager.extraEnv}
  calls:
    - {to: kubernetesAPI}
  resources:
    - group: secrets.hashicorp.com
      kind: VaultConnection
      plural: vaultconnections
      purpose: Vault
      urls: [spec.address]
