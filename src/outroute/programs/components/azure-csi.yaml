apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: azure-csi}
spec:
  description: Azure's storage drivers.
  upstream: [kubernetes-sigs/azuredisk-csi-driver, kubernetes-sigs/azurefile-csi-driver]
  component: true
  client: go
  images:
    - "*/azuredisk-csi"
    - "*/azurefile-csi"
  groups: [cloud-provider]
  cloud: azure
  calls:
    - {to: kubernetesAPI}
    - {to: cloudAPI}
  hook: cloud_provider
