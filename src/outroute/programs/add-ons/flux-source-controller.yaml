apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: flux-source-controller}
spec:
  description: Flux's fetcher of repositories and charts.
  upstream:
    - fluxcd/source-controller api/v1/gitrepository_types.go
    - fluxcd/source-controller api/v1/helmrepository_types.go
    - fluxcd/source-controller api/v1/ocirepository_types.go
    - fluxcd/source-controller api/v1/bucket_types.go
    - fluxcd-community/helm-charts charts/flux2/values.yaml
  language: go
  client: go
  images: ["*/source-controller", "*/fluxcd-source-controller"]
  charts:
    - {name: flux2, env: sourceController.extraEnv}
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
    - group: source.toolkit.fluxcd.io
      kind: OCIRepository
      plural: ocirepositories
      purpose: source fetches
      urls: [spec.url]
      unlessField: spec.proxySecretRef
    - group: source.toolkit.fluxcd.io
      kind: Bucket
      plural: buckets
      purpose: source fetches
      unlessField: spec.proxySecretRef
      calls:
        - {url: "https://{spec.endpoint}", unless: {spec.insecure: "true"}}
        - {url: "http://{spec.endpoint}", when: {spec.insecure: "true"}}
