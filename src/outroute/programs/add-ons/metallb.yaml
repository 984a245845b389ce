apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: metallb}
spec:
  description: Announces the addresses of LoadBalancer Services.
  upstream:
    - metallb/metallb internal/k8s/k8s.go
    - metallb/metallb charts/metallb/values.yaml
  language: go
  client: go
  images: ["*/metallb/controller", "*/metallb/speaker"]
  insideOnly: true
  calls:
    - {to: kubernetesAPI}
