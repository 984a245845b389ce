apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: gatekeeper}
spec:
  description: Enforces policies.
  upstream:
    - open-policy-agent/gatekeeper main.go
    - open-policy-agent/gatekeeper charts/gatekeeper/templates/_helpers.tpl
  language: go
  client: go
  images: ["*/gatekeeper"]
  insideOnly: true
  charts:
    - {name: gatekeeper, env: extraEnvs}
  calls:
    - {to: kubernetesAPI}
