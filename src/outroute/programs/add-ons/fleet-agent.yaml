apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: fleet-agent}
spec:
  description: Fleet's agent in a managed cluster.
  upstream:
    - rancher/fleet charts/fleet-agent/templates/deployment.yaml
    - rancher/fleet internal/config/config.go
  language: go
  client: go
  images: ["*/fleet-agent"]
  charts:
    - {name: fleet-agent, httpProxy: proxy, httpsProxy: proxy, noProxy: noProxy}
  calls:
    - {to: kubernetesAPI}
    - {each: "secret:=fleet-agent-bootstrap", url: "{apiServerURL}", purpose: registration}
    - {each: "secret:=fleet-agent", url: "{kubeconfig.clusters.cluster.server}", purpose: Fleet's own cluster}
