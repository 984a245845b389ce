apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: cdi-importer}
spec:
  description: Downloads a disk image for KubeVirt.
  upstream:
    - kubevirt/containerized-data-importer pkg/common/common.go
  language: go
  client: go
  images: ["*/cdi-importer"]
  calls:
    - {url: "{$IMPORTER_ENDPOINT}", purpose: disk image}
