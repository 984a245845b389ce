apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: cilium}
spec:
  description: Cilium's agent.
  upstream:
    - cilium/cilium install/kubernetes/cilium/templates/cilium-agent/daemonset.yaml
  language: go
  client: go
  images: ["*/cilium"]
  commands: [cilium-agent, config]
  insideOnly: true
  charts:
    - {name: cilium, env: extraEnv}
  calls:
    - {to: kubernetesAPI}
