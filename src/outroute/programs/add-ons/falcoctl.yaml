apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: falcoctl}
spec:
  description: Downloads Falco's rules and plugins.
  upstream:
    - falcosecurity/falcoctl internal/config/config.go
    - falcosecurity/falcoctl pkg/oci/authn/client.go
    - falcosecurity/charts charts/falco/values.yaml
  language: go
  client: go
  images: ["*/falcoctl"]
  charts:
    - {name: falco, env: falcoctl.artifact.install.env}
    - {name: falco, env: falcoctl.artifact.follow.env}
  calls:
    - {url: "{indexes.url|=https://falcosecurity.github.io}", purpose: artifact index, symptom: unable to fetch index}
    - url: "https://ghcr.io"
      purpose: rules and plugins
      when: {"indexes.url|=https://falcosecurity.github.io": "*//falcosecurity.github.io*"}
