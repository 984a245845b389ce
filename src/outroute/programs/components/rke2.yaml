apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: rke2}
spec:
  description: A distribution that copies its variables into the static pods that it writes.
  upstream: [rancher/rke2]
  component: true
  client: go
  units: [rke2-server, rke2-agent]
  embeds: {name: containerd, prefix: CONTAINERD_}
  includes: [kubelet]
  exposesCredentials: RKE2 copies its variables into pod specs
  hook: rke2
