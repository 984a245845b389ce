apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: kops-controller}
spec:
  description: kops' node bootstrap and labels.
  upstream: [kubernetes/kops]
  component: true
  client: go
  images: ["*/kops-controller"]
  calls:
    - {to: kubernetesAPI}
    - {to: cloudAPI}
