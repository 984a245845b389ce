apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: tigera-operator}
spec:
  description: Makes Calico's pods.
  upstream:
    - tigera/operator api/v1/installation_types.go
  language: go
  client: go
  images: ["*/tigera/operator"]
  pods:
    - group: operator.tigera.io
      kind: Installation
      plural: installations
      clusterScoped: true
      advice: "Those that call outside take its `spec.proxy`."
  calls:
    - {to: kubernetesAPI}
