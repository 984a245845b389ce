apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: dnf}
spec:
  description: Red Hat's package manager.
  upstream: ["dnf.conf(5)"]
  component: true
  client: dnf
  runsAs: host
  writer: dnf
  installedIf: [/etc/dnf/dnf.conf, /etc/yum.conf]
  calls:
    - {url: "https://dl.k8s.io", purpose: packages, example: true}
  hook: dnf
