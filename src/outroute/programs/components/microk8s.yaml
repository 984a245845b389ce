apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: microk8s}
spec:
  description: MicroK8s' kubelite, which is the control plane and the kubelet in one process. Its containerd is apart.
  upstream: [canonical/microk8s]
  component: true
  client: go
  units: [snap.microk8s.daemon-kubelite]
  includes: [kubelet, kube-apiserver, kube-controller-manager, kube-scheduler, kube-proxy]
  hook: microk8s
