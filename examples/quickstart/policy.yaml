apiVersion: outroute.dev/v1alpha1
kind: ProxyPolicy
metadata: {name: cluster}
spec:
  httpsProxy: http://proxy.corp.example:3128
  noProxy: [auto:cluster, .corp.example]
  cluster:
    nodeCIDRs: [10.20.0.0/24]
    directEgress: none
  scopes:
    - name: egress
      components: [containerd, kube-apiserver]
