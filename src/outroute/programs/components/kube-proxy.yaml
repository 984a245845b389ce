apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: kube-proxy}
spec:
  description: Programs each node's Service rules.
  upstream: [kubernetes/kubernetes]
  component: true
  client: go
  images: ["*/kube-proxy"]
  units: [kube-proxy]
  runsAs: pod
  insideOnly: true
  calls:
    - {to: kubeconfig}
