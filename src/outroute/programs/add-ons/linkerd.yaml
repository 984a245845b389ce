apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: linkerd}
spec:
  description: Linkerd's control plane.
  upstream:
    - linkerd/linkerd2 controller/heartbeat/heartbeat.go
    - linkerd/linkerd2 pkg/version/channels.go
    - linkerd/linkerd2 charts/linkerd-control-plane/templates/heartbeat.yaml
  language: go
  client: go
  images: ["*/linkerd/controller"]
  charts:
    - {name: linkerd-control-plane, env: heartbeat.additionalEnv}
  calls:
    - {to: kubernetesAPI}
    - {url: "https://versioncheck.linkerd.io", purpose: heartbeat, ifArgument: [heartbeat], harmless: true}
