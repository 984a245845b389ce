apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: flux-image-automation-controller}
spec:
  description: Flux's committer of new image tags.
  upstream:
    - fluxcd/image-automation-controller internal/source/git.go
    - fluxcd-community/helm-charts charts/flux2/values.yaml
  language: go
  client: go
  images: ["*/image-automation-controller"]
  charts:
    - {name: flux2, env: imageAutomationController.extraEnv}
  calls:
    - {to: kubernetesAPI}
  resources:
    - group: source.toolkit.fluxcd.io
      kind: GitRepository
      plural: gitrepositories
      purpose: pushes
      unlessField: spec.proxySecretRef
      calls:
        - {url: "{spec.url}", when: {spec.url: "http*"}, optional: true}
