apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: k3s}
spec:
  description: A distribution in one process. A server adds the cluster's ranges to NO_PROXY, but not its nodes.
  upstream: [k3s-io/k3s]
  component: true
  client: go
  units: [k3s, k3s-agent]
  embeds: {name: containerd, prefix: CONTAINERD_}
  includes: [kubelet, kube-apiserver, kube-controller-manager, kube-scheduler, kube-proxy, etcd]
  hook: k3s
