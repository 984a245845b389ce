apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: argocd-server}
spec:
  description: Argo CD's API and web server.
  upstream: [argoproj/argo-cd common/common.go]
  client: go
  commands: [argocd-server]
  calls:
    - {to: kubernetesAPI}
    - url: https://argocd-repo-server:8081
      purpose: default repo server
      symptom: "rpc error: code = Unavailable"
      optional: true
      unlessFlag: [repo-server]
      unlessVariable: ["*_REPO_SERVER"]
