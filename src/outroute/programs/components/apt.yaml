apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: apt}
spec:
  description: Debian's package manager.
  upstream: ["apt-transport-http(1)"]
  component: true
  client: apt
  runsAs: host
  writer: apt
  installedIf: [/etc/apt]
  calls:
    - {url: "https://dl.k8s.io", purpose: packages, example: true}
  hook: apt
