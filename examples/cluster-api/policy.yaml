apiVersion: outroute.dev/v1alpha1
kind: ProxyPolicy
metadata: {name: cluster}
spec:
  httpsProxy: http://proxy.corp.example:3128
  noProxy: [auto:cluster]
  scopes:
    - name: images
      components: [containerd]
