apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: falco-driver-loader}
spec:
  description: Downloads or builds Falco's driver.
  upstream:
    - falcosecurity/falcoctl internal/config/config.go
    - falcosecurity/charts charts/falco/values.yaml
  language: go
  client: go
  images: ["*/falco-driver-loader"]
  charts:
    - {name: falco, env: driver.loader.initContainer.env}
  calls:
    - url: "{$FALCOCTL_DRIVER_REPOS|$DRIVERS_REPO|=https://download.falco.org}"
      purpose: driver
      optional: true
      unless: {"@arguments": modern_ebpf}
