apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: cilium-operator}
spec:
  description: Cilium's operator, which hands out a cloud's addresses.
  upstream:
    - cilium/cilium install/kubernetes/cilium/templates/cilium-operator/deployment.yaml
  language: go
  client: go
  images: ["*/cilium/operator", "*/cilium/operator-generic", "*/cilium/operator-aws", "*/cilium/operator-azure"]
  charts:
    - {name: cilium, env: operator.extraEnv}
  calls:
    - {to: kubernetesAPI}
    - {url: "https://ec2.{@region}.amazonaws.com", purpose: cloud API, when: {"@image": "*operator-aws*"}}
    - {to: metadata, when: {"@image": "*operator-aws*|*operator-azure*"}, optional: true}
    - {url: "https://management.azure.com", purpose: cloud API, when: {"@image": "*operator-azure*"}}
