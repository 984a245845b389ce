apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: istio-proxy}
spec:
  description: Istio's sidecar and gateway. Its agent reads the variables, and Envoy beside it does not.
  upstream:
    - istio/istio pkg/istio-agent/xds_proxy.go
  language: go
  client: go
  images: ["*/proxyv2"]
  insideOnly: true
  calls:
    - url: "https://{$CA_ADDR|=istiod.istio-system.svc:15012}"
      purpose: istiod
      client: grpc-go
      when: {"@arguments": proxy}
      symptom: the sidecar never becomes ready
