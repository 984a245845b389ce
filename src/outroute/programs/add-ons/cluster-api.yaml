apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: cluster-api}
spec:
  description: Cluster API's core and kubeadm controllers, which call each workload cluster's API.
  upstream:
    - kubernetes-sigs/cluster-api api/core/v1beta2/cluster_types.go
    - kubernetes-sigs/cluster-api core/config/default/manager_image_patch.yaml
    - kubernetes-sigs/cluster-api bootstrap/kubeadm/config/default/manager_image_patch.yaml
    - kubernetes-sigs/cluster-api controlplane/kubeadm/config/default/manager_image_patch.yaml
  language: go
  client: go
  images: ["*/cluster-api-controller", "*/kubeadm-bootstrap-controller", "*/kubeadm-control-plane-controller"]
  calls:
    - {to: kubernetesAPI}
  resources:
    - group: cluster.x-k8s.io
      kind: Cluster
      plural: clusters
      purpose: workload cluster
      calls:
        - {url: "https://{spec.controlPlaneEndpoint.host}:{spec.controlPlaneEndpoint.port|=6443}", optional: true}
