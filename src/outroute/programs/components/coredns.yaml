apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: coredns}
spec:
  description: Cluster DNS.
  upstream: [coredns/coredns]
  component: true
  client: go
  images: ["*/coredns", "*/k8s-dns-kube-dns", "*/kubedns", "*/mirrored-coredns-coredns"]
  aliases: [kube-dns]
  insideOnly: true
  calls:
    - {to: kubernetesAPI}
