apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: metrics-server}
spec:
  description: Reads each kubelet's metrics.
  upstream:
    - kubernetes-sigs/metrics-server pkg/scraper/client/resource/client.go
  language: go
  client: go
  images: ["*/metrics-server", "*/mirrored-metrics-server"]
  calls:
    - {to: kubernetesAPI}
    - {to: kubelets, purpose: node metrics, symptom: "kubectl top: metrics not available"}
