apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: vsphere-ccm}
spec:
  description: vSphere's cloud controller.
  upstream: [kubernetes/cloud-provider-vsphere]
  component: true
  client: go
  images:
    - "*/cloud-provider-vsphere"
    - "*/cloud-provider-vsphere/cpi/release/manager"
  groups: [cloud-provider]
  cloud: vsphere
  calls:
    - {to: kubernetesAPI}
    - {to: cloudAPI}
  hook: cloud_provider
