apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: traefik}
spec:
  description: Serves Ingresses. Its requests to pods follow the variables too.
  upstream:
    - traefik/traefik pkg/server/service/transport.go
    - traefik/traefik pkg/provider/acme/provider.go
    - traefik/traefik pkg/config/static/static_config.go
    - traefik/traefik pkg/plugins/manager.go
    - traefik/traefik pkg/collector/collector.go
    - traefik/traefik pkg/version/version.go
    - traefik/traefik-helm-chart traefik/values.yaml
  language: go
  client: go
  images: ["*/traefik", "*/mirrored-library-traefik"]
  charts:
    - {name: traefik, env: env}
  calls:
    - {to: kubernetesAPI}
    - {to: pods, port: 80, purpose: requests to backends, symptom: 502 or 503 for every request}
    - url: "{--certificatesresolvers.*.acme.caserver|=https://acme-v02.api.letsencrypt.org}"
      purpose: ACME
      when: {--certificatesresolvers.*.acme.*: "*"}
    - {url: "https://plugins.traefik.io", purpose: plugins, when: {--experimental.plugins.*: "*"}}
    - url: "https://update.traefik.io"
      purpose: update checks
      harmless: true
      unless: {--global.checknewversion: "false"}
    - url: "https://collect.traefik.io"
      purpose: usage statistics
      harmless: true
      when: {--global.sendanonymoususage: "true"}
