apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: azure-ccm}
spec:
  description: Azure's cloud controller and node manager.
  upstream: [kubernetes-sigs/cloud-provider-azure]
  component: true
  client: go
  images:
    - "*/azure-cloud-controller-manager"
    - "*/azure-cloud-node-manager"
  groups: [cloud-provider]
  cloud: azure
  calls:
    - {to: kubernetesAPI}
    - {to: cloudAPI}
  hook: cloud_provider
