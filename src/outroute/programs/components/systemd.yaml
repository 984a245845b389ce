apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: systemd}
spec:
  description: Every service, through DefaultEnvironment.
  upstream: ["systemd-system.conf(5)"]
  component: true
  client: default
  runsAs: host
  writer: systemd
  exposesCredentials: any local user can read DefaultEnvironment
  calls:
    - {url: "https://dl.k8s.io", purpose: any service's downloads, example: true}
  hook: systemd
