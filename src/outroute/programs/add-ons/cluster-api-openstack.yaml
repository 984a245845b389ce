apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: cluster-api-openstack}
spec:
  description: Cluster API's provider for OpenStack.
  upstream:
    - kubernetes-sigs/cluster-api-provider-openstack pkg/scope/provider.go
    - kubernetes-sigs/cluster-api-provider-openstack config/default/manager_image_patch.yaml
  language: go
  client: go
  images: ["*/capi-openstack-controller"]
  calls:
    - {to: kubernetesAPI}
