apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: protokube}
spec:
  description: kops' node agent.
  upstream: [kubernetes/kops]
  component: true
  client: go
  images: ["*/protokube"]
  units: [protokube]
  calls:
    - {to: cloudAPI}
