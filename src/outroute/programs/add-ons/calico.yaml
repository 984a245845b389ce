apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: calico}
spec:
  description: Calico's node agent, Typha and controllers.
  upstream:
    - tigera/operator pkg/render/node.go
    - tigera/operator api/v1/installation_types.go
  language: go
  client: go
  images: ["*/calico/node", "*/calico/typha", "*/calico/kube-controllers", "*/calico/apiserver", "*/calico/cni"]
  insideOnly: true
  calls:
    - {to: kubernetesAPI}
