apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: amazon-vpc-cni}
spec:
  description: EKS's pod network.
  upstream:
    - aws/eks-charts stable/aws-vpc-cni/values.yaml
  language: go
  client: go
  images: ["*/amazon-k8s-cni"]
  charts:
    - {name: aws-vpc-cni, env: extraEnv}
  calls:
    - {to: kubernetesAPI}
    - {to: cloudAPI, optional: true}
    - {to: metadata}
    - {url: "https://ec2.{@region}.amazonaws.com", purpose: cloud API, optional: true}
