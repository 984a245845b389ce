apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: argocd-repo-server}
spec:
  description: Argo CD's fetcher of repositories.
  upstream:
    - argoproj/argo-cd util/proxy/proxy.go
    - argoproj/argo-cd util/db/repository_secrets.go
    - argoproj/argo-helm charts/argo-cd/values.yaml
  language: go
  client: go
  commands: [argocd-repo-server]
  charts:
    - {name: argo-cd, env: repoServer.env, otherEnv: [global.env]}
  hook: argocd
  resources:
    - group: argoproj.io
      kind: Application
      plural: applications
      purpose: source fetches
      urls: [spec.source.repoURL, spec.sources.*.repoURL]
