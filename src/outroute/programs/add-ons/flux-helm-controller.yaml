apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: flux-helm-controller}
spec:
  description: Flux's installer of charts.
  upstream:
    - fluxcd/source-controller api/v1/helmchart_types.go
    - fluxcd-community/helm-charts charts/flux2/values.yaml
  language: go
  client: go
  images: ["*/helm-controller", "*/fluxcd-helm-controller"]
  charts:
    - {name: flux2, env: helmController.extraEnv}
  calls:
    - {to: kubernetesAPI}
  resources:
    - group: source.toolkit.fluxcd.io
      kind: HelmChart
      plural: helmcharts
      purpose: artifact downloads
      urls: [status.artifact.url]
    - group: helm.toolkit.fluxcd.io
      kind: HelmRelease
      plural: helmreleases
      purpose: remote cluster
      calls:
        - each: "secret:spec.kubeConfig.secretRef.name"
          url: "{*.clusters.cluster.server}"
          unless: {"*.clusters.cluster.proxy-url": "*"}
