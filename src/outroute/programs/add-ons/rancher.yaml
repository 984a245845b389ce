apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: rancher}
spec:
  description: Rancher's server.
  upstream:
    - rancher/rancher chart/templates/deployment.yaml
    - rancher/rancher pkg/settings/setting.go
    - rancher/rancher pkg/data/dashboard/repo.go
  language: go
  client: go
  images: ["*/rancher/rancher"]
  charts:
    - {name: rancher, env: extraEnv, httpProxy: proxy, httpsProxy: proxy, noProxy: noProxy}
  calls:
    - {to: kubernetesAPI}
    - url: "https://git.rancher.io"
      purpose: chart catalogs
      optional: true
      unless: {$CATTLE_SYSTEM_CATALOG: bundled}
    - {url: "https://releases.rancher.com", purpose: Kubernetes version metadata, harmless: true}
  resources:
    - group: catalog.cattle.io
      kind: ClusterRepo
      plural: clusterrepos
      purpose: chart catalogs
      urls: [spec.url, spec.gitRepo]
      clusterScoped: true
