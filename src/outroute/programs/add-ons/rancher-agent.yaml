apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: rancher-agent}
spec:
  description: Connects a managed cluster to Rancher. Its start script calls the server with curl first.
  upstream:
    - rancher/rancher package/run.sh
    - rancher/rancher pkg/settings/setting.go
  language: go
  client: go
  images: ["*/rancher-agent"]
  calls:
    - {to: kubernetesAPI}
    - {url: "{$CATTLE_SERVER}", purpose: Rancher server, symptom: the cluster stays disconnected}
    - {url: "{$CATTLE_SERVER}", purpose: start script's ping, symptom: /ping is not accessible, client: curl-8}
