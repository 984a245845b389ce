apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: cert-manager}
spec:
  description: Issues certificates.
  upstream: [cert-manager/cert-manager pkg/acme/accounts/client.go]
  client: go
  images: ["*/cert-manager-controller"]
  calls:
    - {to: kubernetesAPI}
  resources:
    - group: cert-manager.io
      kind: Issuer
      plural: issuers
      purpose: ACME
      urls: [spec.acme.server]
    - group: cert-manager.io
      kind: ClusterIssuer
      plural: clusterissuers
      purpose: ACME
      urls: [spec.acme.server]
      clusterScoped: true
  charts:
    - {name: cert-manager, env: extraEnv, httpProxy: http_proxy, httpsProxy: https_proxy, noProxy: no_proxy}
