apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: vsphere-csi}
spec:
  description: vSphere's storage driver.
  upstream: [kubernetes-sigs/vsphere-csi-driver]
  component: true
  client: go
  images:
    - "*/csi-vsphere/driver"
    - "*/csi-vsphere/syncer"
    - "*/cloud-provider-vsphere/csi/*/driver"
    - "*/cloud-provider-vsphere/csi/*/syncer"
  groups: [cloud-provider]
  cloud: vsphere
  calls:
    - {to: kubernetesAPI}
    - {to: cloudAPI}
  hook: cloud_provider
