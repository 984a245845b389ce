apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: cert-manager}
spec:
  description: Issues certificates.
  upstream:
    - cert-manager/cert-manager pkg/acme/accounts/client.go
    - cert-manager/cert-manager pkg/apis/certmanager/v1/types_issuer.go
    - cert-manager/cert-manager pkg/issuer/acme/dns/cloudflare/cloudflare.go
    - cert-manager/cert-manager deploy/charts/cert-manager/values.yaml
  language: go
  client: go
  images: ["*/cert-manager-controller"]
  charts:
    - {name: cert-manager, env: extraEnv, httpProxy: http_proxy, httpsProxy: https_proxy, noProxy: no_proxy}
  calls:
    - {to: kubernetesAPI}
  resources:
    - group: cert-manager.io
      kind: Issuer
      plural: issuers
      purpose: ACME
      urls: [spec.acme.server]
      calls: &issuer
        - {url: "{spec.vault.server}", purpose: Vault}
        - {url: "{spec.venafi.tpp.url}", purpose: Venafi}
        - {each: spec.venafi.cloud, url: "{url|=https://api.venafi.cloud}", purpose: Venafi}
        - {each: spec.acme.solvers.dns01.cloudflare, url: "https://api.cloudflare.com", purpose: DNS challenges}
        - {each: spec.acme.solvers.dns01.route53, url: "https://route53.amazonaws.com", purpose: DNS challenges}
        - {each: spec.acme.solvers.dns01.cloudDNS, url: "https://dns.googleapis.com", purpose: DNS challenges}
        - {each: spec.acme.solvers.dns01.azureDNS, url: "https://management.azure.com", purpose: DNS challenges}
    - group: cert-manager.io
      kind: ClusterIssuer
      plural: clusterissuers
      purpose: ACME
      urls: [spec.acme.server]
      clusterScoped: true
      calls: *issuer
