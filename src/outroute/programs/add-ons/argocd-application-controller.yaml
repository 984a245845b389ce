apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: argocd-application-controller}
spec:
  description: Argo CD's controller of Applications.
  upstream:
    - argoproj/argo-cd common/common.go
    - argoproj/argo-cd reposerver/apiclient/clientset.go
    - argoproj/argo-cd pkg/apis/application/v1alpha1/types.go
    - argoproj/argo-helm charts/argo-cd/values.yaml
  language: go
  client: go
  commands: [argocd-application-controller]
  charts:
    - {name: argo-cd, env: controller.env, otherEnv: [global.env]}
  calls:
    - {to: kubernetesAPI}
    - url: "https://argocd-repo-server:8081"
      purpose: default repo server
      symptom: "rpc error: code = Unavailable"
      optional: true
      unlessFlag: [repo-server]
      unlessVariable: ["*_REPO_SERVER"]
  resources:
    - group: argoproj.io
      kind: Application
      plural: applications
      purpose: managed cluster
      calls:
        - url: "{spec.destination.server}"
          optional: true
          unless: {spec.destination.server: "*//kubernetes.default*"}
