apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: gcp-persistent-disk-csi}
spec:
  description: Google Cloud's disks.
  upstream:
    - kubernetes-sigs/gcp-compute-persistent-disk-csi-driver pkg/gce-cloud-provider/compute/gce.go
    - kubernetes-sigs/gcp-compute-persistent-disk-csi-driver pkg/gce-cloud-provider/metadata/metadata.go
    - kubernetes-sigs/gcp-compute-persistent-disk-csi-driver deploy/kubernetes/images/stable-master/image.yaml
  language: go
  client: go
  images: ["*/gcp-compute-persistent-disk-csi-driver"]
  calls:
    - {url: "https://compute.googleapis.com", purpose: cloud API, unless: &node {--run-controller-service: "false"}}
    - url: "https://oauth2.googleapis.com"
      purpose: cloud credentials
      when: {$GOOGLE_APPLICATION_CREDENTIALS: "*"}
      unless: *node
