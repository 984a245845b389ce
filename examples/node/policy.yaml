apiVersion: outroute.dev/v1alpha1
kind: ProxyPolicy
metadata: {name: cluster}
spec:
  httpsProxy: http://proxy.corp.example:3128
  noProxy: [auto:cluster, .corp.example]
  cluster:
    podCIDRs: [10.244.0.0/16]
    nodeCIDRs: [10.20.0.0/24]
  scopes:
    - name: images
      components: [containerd]
