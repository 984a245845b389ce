apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: external-dns}
spec:
  description: Keeps DNS records at a provider.
  upstream:
    - kubernetes-sigs/external-dns pkg/apis/externaldns/types.go
    - kubernetes-sigs/external-dns provider/godaddy/client.go
    - kubernetes-sigs/external-dns provider/pdns/pdns.go
    - kubernetes-sigs/external-dns charts/external-dns/values.yaml
  language: go
  client: go
  images: ["*/external-dns"]
  charts:
    - {name: external-dns, env: env}
  calls:
    - {to: kubernetesAPI}
    - {url: "https://route53.amazonaws.com", purpose: DNS provider, when: {--provider: aws}}
    - {url: "https://api.cloudflare.com", purpose: DNS provider, when: {--provider: cloudflare}}
    - {url: "https://dns.googleapis.com", purpose: DNS provider, when: {--provider: google}}
    - {url: "https://management.azure.com", purpose: DNS provider, when: {--provider: azure*}}
    - url: "https://login.microsoftonline.com"
      purpose: cloud credentials
      when: {--provider: azure*}
      optional: true
    - {url: "https://api.digitalocean.com", purpose: DNS provider, when: {--provider: digitalocean}}
    - {url: "https://api.godaddy.com", purpose: DNS provider, when: {--provider: godaddy}}
    - {to: metadata, when: {--provider: google}, optional: true, unlessVariable: [GOOGLE_APPLICATION_CREDENTIALS]}
