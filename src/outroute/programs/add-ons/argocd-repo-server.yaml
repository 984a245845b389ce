apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: argocd-repo-server}
spec:
  description: Argo CD's fetcher of repositories.
  upstream: [argoproj/argo-cd]
  client: go
  commands: [argocd-repo-server]
  resources:
    - group: argoproj.io
      kind: Application
      plural: applications
      purpose: source fetches
      urls: [spec.source.repoURL, spec.sources.*.repoURL]
  charts:
    - {name: argo-cd, env: repoServer.env, otherEnv: [global.env]}
