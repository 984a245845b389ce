apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: flux-kustomize-controller}
spec:
  description: Flux's applier of kustomizations.
  upstream:
    - fluxcd/source-controller api/v1/gitrepository_types.go
    - fluxcd/source-controller api/v1/ocirepository_types.go
    - fluxcd-community/helm-charts charts/flux2/values.yaml
  language: go
  client: go
  images: ["*/kustomize-controller", "*/fluxcd-kustomize-controller"]
  charts:
    - {name: flux2, env: kustomizeController.extraEnv}
  calls:
    - {to: kubernetesAPI}
  resources:
    - group: source.toolkit.fluxcd.io
      kind: GitRepository
      plural: gitrepositories
      purpose: artifact downloads
      urls: [status.artifact.url]
    - group: source.toolkit.fluxcd.io
      kind: OCIRepository
      plural: ocirepositories
      purpose: artifact downloads
      urls: [status.artifact.url]
    - group: kustomize.toolkit.fluxcd.io
      kind: Kustomization
      plural: kustomizations
      purpose: remote cluster
      calls:
        - each: "secret:spec.kubeConfig.secretRef.name"
          url: "{*.clusters.cluster.server}"
          unless: {"*.clusters.cluster.proxy-url": "*"}
