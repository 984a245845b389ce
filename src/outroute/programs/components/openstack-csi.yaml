apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: openstack-csi}
spec:
  description: OpenStack's storage drivers.
  upstream: [kubernetes/cloud-provider-openstack]
  component: true
  client: go
  images:
    - "*/cinder-csi-plugin"
    - "*/manila-csi-plugin"
  groups: [cloud-provider]
  cloud: openstack
  calls:
    - {to: kubernetesAPI}
    - {to: cloudAPI}
  hook: cloud_provider
