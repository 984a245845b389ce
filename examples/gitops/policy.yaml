apiVersion: outroute.dev/v1alpha1
kind: ProxyPolicy
metadata: {name: cluster}
spec:
  httpsProxy: http://proxy.corp.example:3128
  noProxy: [auto:kubernetesAPI, auto:clusterDNS, .corp.example]
  cluster: {dnsDomain: cluster.local}
  scopes:
    - name: platform
      workloads: {namespaces: [platform, ci]}
