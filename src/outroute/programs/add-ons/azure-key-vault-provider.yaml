apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: azure-key-vault-provider}
spec:
  description: Mounts secrets from Azure Key Vault.
  upstream:
    - Azure/secrets-store-csi-driver-provider-azure pkg/provider/provider.go
    - Azure/secrets-store-csi-driver-provider-azure pkg/provider/types/types.go
  language: go
  client: go
  images: ["*/provider-azure"]
  resources:
    - group: secrets-store.csi.x-k8s.io
      kind: SecretProviderClass
      plural: secretproviderclasses
      purpose: key vault
      calls:
        - url: "https://{spec.parameters.keyvaultName}.vault.azure.net"
          unless: {spec.parameters.cloudName: "*china*|*gov*|*stack*"}
        - {to: metadata, when: {spec.parameters.useVMManagedIdentity: "true"}, purpose: cloud credentials}
        - url: "https://login.microsoftonline.com"
          purpose: cloud credentials
          when: {spec.provider: azure}
          unless: {spec.parameters.useVMManagedIdentity: "true"}
          optional: true
