apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: karpenter}
spec:
  description: Adds and removes nodes.
  upstream: [kubernetes-sigs/karpenter]
  client: go
  images: ["*/karpenter", "*/karpenter/controller"]
  calls:
    - {to: kubernetesAPI}
    - {to: cloudAPI, optional: true}
