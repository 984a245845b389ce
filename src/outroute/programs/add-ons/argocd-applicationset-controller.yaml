apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: argocd-applicationset-controller}
spec:
  description: Argo CD's controller of ApplicationSets.
  upstream:
    - argoproj/argo-cd common/common.go
    - argoproj/argo-cd reposerver/apiclient/clientset.go
    - argoproj/argo-helm charts/argo-cd/values.yaml
  language: go
  client: go
  commands: [argocd-applicationset-controller]
  charts:
    - {name: argo-cd, env: applicationSet.extraEnv, otherEnv: [global.env]}
  calls:
    - {to: kubernetesAPI}
    - url: "https://argocd-repo-server:8081"
      purpose: default repo server
      symptom: "rpc error: code = Unavailable"
      optional: true
      unlessFlag: [argocd-repo-server]
      unlessVariable: ["*_REPO_SERVER"]
  resources:
    - group: argoproj.io
      kind: ApplicationSet
      plural: applicationsets
      purpose: generators
      calls:
        - {each: spec.generators.*.*.github, url: "{api|=https://api.github.com}"}
        - {each: spec.generators.*.*.gitlab, url: "{api|=https://gitlab.com}"}
