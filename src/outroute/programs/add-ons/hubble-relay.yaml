apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: hubble-relay}
spec:
  description: Gathers flows from Cilium's agent on each node.
  upstream:
    - cilium/cilium pkg/hubble/relay/pool/client.go
  language: go
  client: go
  images: ["*/hubble-relay"]
  insideOnly: true
  calls:
    - to: kubelets
      purpose: "agents, at the nodes' addresses"
      symptom: Hubble shows nodes as unavailable
      optional: true
    - {url: "https://{peer-service}", purpose: peer list, client: grpc-go}
