apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: dns-controller}
spec:
  description: kops' DNS records.
  upstream: [kubernetes/kops]
  component: true
  client: go
  images: ["*/dns-controller"]
  calls:
    - {to: cloudAPI}
