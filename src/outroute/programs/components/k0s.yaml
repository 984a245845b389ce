apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: k0s}
spec:
  description: A distribution whose service starts containerd, the kubelet and the control plane with its own variables.
  upstream: [k0sproject/k0s]
  component: true
  client: go
  units: [k0scontroller, k0sworker]
  includes: [kubelet, kube-apiserver, kube-controller-manager, kube-scheduler, etcd]
  calls:
    - {url: "https://quay.io", purpose: image pulls, symptom: ImagePullBackOff, example: true}
  hook: k0s
