apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: fleet-agent}
spec:
  description: Fleet's agent in a managed cluster.
  upstream:
    - rancher/fleet charts/fleet-agent/templates/deployment.yaml
  language: go
  client: go
  images: ["*/fleet-agent"]
  charts:
    - {name: fleet-agent, httpProxy: proxy, httpsProxy: proxy, noProxy: noProxy}
  calls:
    - {to: kubernetesAPI}
