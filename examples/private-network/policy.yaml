apiVersion: outroute.dev/v1alpha1
kind: ProxyPolicy
metadata: {name: cluster}
spec:
  httpProxy: http://proxy.corp.example:3128
  httpsProxy: http://proxy.corp.example:3128
  noProxy: [auto:cluster, mirror.corp.example]
  cluster:
    nodeCIDRs: [10.20.0.0/22]
    directEgress: none  # No NAT: an outside call that goes direct is an error.
  scopes:
    - name: machines
      components: [bootstrap, apt, containerd]
    - name: sign-in
      components: [kube-apiserver]
    - name: reports
      workloads: {namespaces: [reports]}
      client: python-urllib
