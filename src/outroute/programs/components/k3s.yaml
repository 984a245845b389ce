apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: k3s}
spec:
  description: A distribution in one process. A server adds the cluster's ranges to NO_PROXY, but not its nodes.
  upstream: [k3s-io/k3s, k3s-io/helm-controller]
  component: true
  client: go
  units: [k3s, k3s-agent]
  embeds: {name: containerd, prefix: CONTAINERD_, mayHaveCredentials: true}
  includes: [kubelet, kube-apiserver, kube-controller-manager, kube-scheduler, kube-proxy, etcd]
  exposesCredentials: k3s's Helm controller copies its variables into the pod spec of each helm-install Job
  hook: k3s
