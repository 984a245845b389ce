apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: kubelet}
spec:
  description: The node agent.
  upstream: [kubernetes/kubernetes]
  component: true
  client: go
  units: [kubelet]
  installedIf: [/var/lib/kubelet/config.yaml, /etc/kubernetes/kubelet.conf, /usr/bin/kubelet, /usr/local/bin/kubelet]
  inTreeCloudProvider: true
  calls:
    - {to: kubeconfig}
  hook: kubelet
