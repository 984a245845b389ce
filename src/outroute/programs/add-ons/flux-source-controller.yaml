apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: flux-source-controller}
spec:
  description: Flux's fetcher of repositories and charts.
  upstream: [fluxcd/source-controller api/v1/]
  client: go
  images: ["*/source-controller", "*/fluxcd-source-controller"]
  calls:
    - {to: kubernetesAPI}
  resources:
    - group: source.toolkit.fluxcd.io
      kind: GitRepository
      plural: gitrepositories
      purpose: source fetches
      urls: [spec.url]
      unlessField: spec.proxySecretRef
    - group: source.toolkit.fluxcd.io
      kind: HelmRepository
      plural: helmrepositories
      purpose: source fetches
      urls: [spec.url]
      unlessField: spec.proxySecretRef
    - group: source.toolkit.fluxcd.io
      kind: OCIRepository
      plural: ocirepositories
      purpose: source fetches
      urls: [spec.url]
      unlessField: spec.proxySecretRef
  charts:
    - {name: flux2, env: sourceController.extraEnv}
