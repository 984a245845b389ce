# Only GitHub goes through the proxy, so each pod gets the relay as a sidecar.
apiVersion: outroute.dev/v1alpha1
kind: ProxyPolicy
metadata:
  name: cluster
  annotations:
    config.kubernetes.io/function: |
      exec:
        path: outroute-kustomize
    inject.outroute.dev/image: registry.corp.example/outroute:0.2.0
spec:
  httpsProxy: http://proxy.corp.example:3128
  scopes:
    - name: github
      workloads:
        namespaces: [ci]
      only: [github.com]
