apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: argocd-applicationset-controller}
spec:
  description: Argo CD's controller of ApplicationSets.
  upstream: [argoproj/argo-cd common/common.go]
  client: go
  commands: [argocd-applicationset-controller]
  calls:
    - {to: kubernetesAPI}
    - url: https://argocd-repo-server:8081
      purpose: default repo server
      symptom: "rpc error: code = Unavailable"
      optional: true
      unlessFlag: [argocd-repo-server]
      unlessVariable: ["*_REPO_SERVER"]
