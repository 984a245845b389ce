apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: crio}
spec:
  description: Container runtime. Its CNI plugins inherit its variables.
  upstream: [cri-o/cri-o]
  component: true
  client: go
  units: [crio]
  installedIf: [/etc/crio, /usr/bin/crio, /usr/local/bin/crio]
  runtime: cri-o
  calls:
    - {url: "https://registry.k8s.io", purpose: image pulls, symptom: ImagePullBackOff, example: true}
  hook: crio
