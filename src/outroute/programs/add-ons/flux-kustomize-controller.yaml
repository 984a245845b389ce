apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: flux-kustomize-controller}
spec:
  description: Flux's applier of kustomizations.
  upstream: [fluxcd/kustomize-controller]
  client: go
  images: ["*/kustomize-controller", "*/fluxcd-kustomize-controller"]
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
