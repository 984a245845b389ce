apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: argocd-image-updater}
spec:
  description: Looks for new image tags for Argo CD's Applications.
  upstream:
    - argoproj/argo-helm charts/argocd-image-updater/values.yaml
  language: go
  client: go
  images: ["*/argocd-image-updater"]
  charts:
    - {name: argocd-image-updater, env: extraEnv}
  calls:
    - {to: kubernetesAPI}
    - {each: registries, url: "{api_url}", purpose: tag lists}
