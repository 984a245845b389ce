apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: kured}
spec:
  description: Reboots nodes one at a time.
  upstream:
    - kubereboot/charts charts/kured/values.yaml
  language: go
  client: go
  images: ["*/kured"]
  calls:
    - {to: kubernetesAPI}
    - {url: "{--prometheus-url}", purpose: alerts that block a reboot}
