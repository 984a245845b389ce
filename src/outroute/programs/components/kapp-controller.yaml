apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: kapp-controller}
spec:
  description: Carvel's package manager. From 0.38 only its fetching sidecar gets the proxy.
  upstream: [carvel-dev/kapp-controller]
  component: true
  client: go
  images: ["*/kapp-controller", "*/carvel-kapp-controller"]
  configObject: kapp-controller-config
  calls:
    - {to: kubernetesAPI}
    - {url: "https://github.com", purpose: "git, image and chart fetches", example: true}
  resources:
    - group: kappctrl.k14s.io
      kind: App
      plural: apps
      purpose: fetches
      urls: [spec.fetch.*.git.url, spec.fetch.*.http.url, spec.fetch.*.helmChart.repository.url]
      images: [spec.fetch.*.image.url, spec.fetch.*.imgpkgBundle.image]
    - group: packaging.carvel.dev
      kind: PackageRepository
      plural: packagerepositories
      purpose: fetches
      urls: [spec.fetch.git.url, spec.fetch.http.url, spec.fetch.helmChart.repository.url]
      images: [spec.fetch.image.url, spec.fetch.imgpkgBundle.image]
  hook: kapp_controller
