# A workload cluster on VMware Cloud Director. Its load balancer gets an address only once this is applied.
apiVersion: cluster.x-k8s.io/v1beta1
kind: Cluster
metadata:
  name: shop
  namespace: default
spec:
  clusterNetwork:
    pods: {cidrBlocks: [10.244.0.0/16]}
    services: {cidrBlocks: [10.96.0.0/12]}
  controlPlaneRef: {apiVersion: controlplane.cluster.x-k8s.io/v1beta1, kind: KubeadmControlPlane, name: shop}
  infrastructureRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: VCDCluster, name: shop}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: VCDCluster
metadata:
  name: shop
  namespace: default
spec:
  site: https://vcd.corp.example
  org: retail
  ovdc: east
  ovdcNetwork: nodes
  userContext:
    secretRef: {name: vcd-login, namespace: default}
  # Meant for image pulls.
  proxyConfigSpec:
    httpsProxy: http://proxy.corp.example:3128
    noProxy: localhost,127.0.0.1
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta1
kind: KubeadmControlPlane
metadata:
  name: shop
  namespace: default
spec:
  replicas: 3
  version: v1.31.4
  machineTemplate:
    infrastructureRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: VCDMachineTemplate, name: shop}
  kubeadmConfigSpec:
    preKubeadmCommands:
      - swapoff -a
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta1
kind: KubeadmConfigTemplate
metadata:
  name: shop-workers
  namespace: default
spec:
  template:
    spec:
      preKubeadmCommands:
        - swapoff -a
