apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: haproxy}
spec:
  description: A load balancer that reads no proxy variable and does not call the API.
  upstream: [haproxy/haproxy]
  language: c
  images: ["*/haproxy"]
