apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: bootstrap}
spec:
  description: The downloads of a machine's first boot.
  upstream: [canonical/cloud-init]
  component: true
  client: default
  runsAs: command
  sizeLimits:
    - {bytes: 1036} # It goes into user data, of which a cloud may allow only 16 KiB.
  calls:
    - {url: "https://dl.k8s.io", purpose: first-boot downloads, example: true}
  hook: bootstrap
