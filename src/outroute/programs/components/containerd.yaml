apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: containerd}
spec:
  description: Container runtime. Its CNI plugins inherit its variables.
  upstream: [containerd/containerd]
  component: true
  client: go
  units: [containerd]
  installedIf: [/etc/containerd/config.toml, /usr/bin/containerd, /usr/local/bin/containerd]
  runtime: containerd
  calls:
    - {url: "https://registry.k8s.io", purpose: image pulls, symptom: ImagePullBackOff, example: true}
  hook: containerd
