apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: cluster-autoscaler}
spec:
  description: Adds and removes nodes.
  upstream: [kubernetes/autoscaler]
  client: go
  images: ["*/cluster-autoscaler"]
  calls:
    - {to: kubernetesAPI}
    - {to: cloudAPI, optional: true}
