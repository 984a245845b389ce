apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: openstack-ccm}
spec:
  description: OpenStack's cloud controller.
  upstream: [kubernetes/cloud-provider-openstack]
  component: true
  client: go
  images:
    - "*/openstack-cloud-controller-manager"
  groups: [cloud-provider]
  cloud: openstack
  calls:
    - {to: kubernetesAPI}
    - {to: cloudAPI}
  hook: cloud_provider
