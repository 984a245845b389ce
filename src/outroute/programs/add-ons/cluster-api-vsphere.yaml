apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: cluster-api-vsphere}
spec:
  description: Cluster API's provider for vSphere.
  upstream:
    - kubernetes-sigs/cluster-api-provider-vsphere pkg/session/session.go
    - kubernetes-sigs/cluster-api-provider-vsphere api/govmomi/v1beta1/vspherecluster_types.go
    - kubernetes-sigs/cluster-api-provider-vsphere config/base/manager_image_patch.yaml
  language: go
  client: go
  images: ["*/cluster-api-vsphere-controller", "*/cluster-api-provider-vsphere/release/manager"]
  calls:
    - {to: kubernetesAPI}
  resources:
    - group: infrastructure.cluster.x-k8s.io
      kind: VSphereCluster
      plural: vsphereclusters
      purpose: cloud API
      calls:
        - {url: "https://{spec.server}", optional: true}
