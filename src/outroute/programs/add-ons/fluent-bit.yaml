apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: fluent-bit}
spec:
  description: Ships logs. It reads HTTP_PROXY alone, and an entry must equal the host.
  upstream: [fluent/fluent-bit src/flb_upstream.c, fluent/fluent-bit plugins/filter_kubernetes/kubernetes.c]
  client: fluent-bit
  images: ["*/fluent-bit", "*/aws-for-fluent-bit"]
  calls:
    - {url: "https://kubernetes.default.svc", purpose: Kubernetes API, optional: true}
  charts:
    - {name: fluent-bit, env: env}
