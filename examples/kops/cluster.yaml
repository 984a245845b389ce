apiVersion: kops.k8s.io/v1alpha2
kind: Cluster
metadata:
  name: shop.k8s.example.com
spec:
  cloudProvider: aws
  configBase: s3://kops-state.example.com/shop.k8s.example.com
  kubernetesVersion: 1.32.4
  networkCIDR: 10.40.0.0/16
  nonMasqueradeCIDR: 100.64.0.0/10
  networking:
    cilium: {}
  subnets:
    - name: private-a
      zone: eu-west-1a
      cidr: 10.40.32.0/19
      type: Private
      egress: External  # No NAT gateway.
  egressProxy:
    httpProxy:
      host: proxy.corp.example
      port: 3128
