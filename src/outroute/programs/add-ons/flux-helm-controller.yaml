apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: flux-helm-controller}
spec:
  description: Flux's installer of charts.
  upstream: [fluxcd/helm-controller]
  client: go
  images: ["*/helm-controller", "*/fluxcd-helm-controller"]
  calls:
    - {to: kubernetesAPI}
  resources:
    - group: source.toolkit.fluxcd.io
      kind: HelmChart
      plural: helmcharts
      purpose: artifact downloads
      urls: [status.artifact.url]
