apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: kubeadm}
spec:
  description: The installer. It copies every *_proxy variable into the control plane and kube-proxy.
  upstream: [kubernetes/kubernetes]
  component: true
  client: go
  runsAs: command
  insideOnly: true
  exposesCredentials: kubeadm copies its variables into pod specs
  calls:
    - {to: kubeconfig}
