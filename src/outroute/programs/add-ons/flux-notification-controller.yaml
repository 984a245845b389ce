apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: flux-notification-controller}
spec:
  description: Flux's sender of alerts.
  upstream:
    - fluxcd/notification-controller api/v1beta3/provider_types.go
    - fluxcd-community/helm-charts charts/flux2/values.yaml
  language: go
  client: go
  images: ["*/notification-controller", "*/fluxcd-notification-controller"]
  charts:
    - {name: flux2, env: notificationController.extraEnv}
  calls:
    - {to: kubernetesAPI}
  resources:
    - group: notification.toolkit.fluxcd.io
      kind: Provider
      plural: providers
      purpose: alerts
      unlessField: spec.proxySecretRef
      calls:
        - {url: "{spec.address}", when: {spec.address: "http*"}, ownProxy: {url: spec.proxy}}
