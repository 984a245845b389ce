apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: flux-image-reflector-controller}
spec:
  description: Flux's lister of image tags.
  upstream:
    - fluxcd/image-reflector-controller api/v1/imagerepository_types.go
    - fluxcd-community/helm-charts charts/flux2/values.yaml
  language: go
  client: go
  images: ["*/image-reflector-controller"]
  charts:
    - {name: flux2, env: imageReflectionController.extraEnv}
  calls:
    - {to: kubernetesAPI}
  resources:
    - group: image.toolkit.fluxcd.io
      kind: ImageRepository
      plural: imagerepositories
      purpose: tag lists
      images: [spec.image]
      unlessField: spec.proxySecretRef
