apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: amazon-vpc-cni}
spec:
  description: EKS's pod network.
  upstream: [aws/amazon-vpc-cni-k8s]
  client: go
  images: ["*/amazon-k8s-cni"]
  calls:
    - {to: kubernetesAPI}
    - {to: cloudAPI, optional: true}
