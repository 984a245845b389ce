apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: cluster-api-azure}
spec:
  description: Cluster API's provider for Azure.
  upstream:
    - kubernetes-sigs/cluster-api-provider-azure azure/defaults.go
    - kubernetes-sigs/cluster-api-provider-azure config/capz/manager_image_patch.yaml
  language: go
  client: go
  images: ["*/cluster-api-azure-controller"]
  calls:
    - {to: kubernetesAPI}
    - {url: "https://management.azure.com", purpose: cloud API, optional: true}
    - {url: "https://login.microsoftonline.com", purpose: cloud credentials, optional: true}
