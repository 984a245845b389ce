apiVersion: outroute.dev/v1alpha1
kind: ProxyPolicy
metadata: {name: cluster}
spec:
  httpProxy: http://proxy.corp.example:3128
  httpsProxy: http://proxy.corp.example:3128
  noProxy: [auto:cluster, .corp.example]
  credentials:
    secretRef: {namespace: outroute-system, name: proxy-login}
  scopes:
    - name: builds
      workloads: {namespaces: [ci], selector: {matchLabels: {egress: proxy}}}
