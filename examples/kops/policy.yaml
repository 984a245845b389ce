apiVersion: outroute.dev/v1alpha1
kind: ProxyPolicy
metadata: {name: cluster}
spec:
  httpProxy: http://proxy.corp.example:3128
  httpsProxy: http://proxy.corp.example:3128
  noProxy: [auto:cluster, .corp.example]
  cluster:
    directEgress: none
  scopes:
    # kops has one setting for all of these.
    - name: machines
      components: [bootstrap, shell, systemd, apt, containerd, kubelet, control-plane, etcd, kops-controller, dns-controller]
    # It gives these none.
    - name: cloud
      components: [cloud-provider]
