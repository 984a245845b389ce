apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: argocd-notifications}
spec:
  description: Argo CD's sender of notifications.
  upstream:
    - argoproj/argo-cd common/common.go
    - argoproj/argo-cd reposerver/apiclient/clientset.go
    - argoproj/argo-helm charts/argo-cd/values.yaml
  language: go
  client: go
  commands: [argocd-notifications]
  charts:
    - {name: argo-cd, env: notifications.extraEnv, otherEnv: [global.env]}
  calls:
    - {to: kubernetesAPI}
    - url: "https://argocd-repo-server:8081"
      purpose: default repo server
      symptom: "rpc error: code = Unavailable"
      optional: true
      unlessFlag: [argocd-repo-server]
      unlessVariable: ["*_REPO_SERVER"]
