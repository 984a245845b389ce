# Each document is the description of one cluster, for the fuzzer to damage.
- apiVersion: kubeadm.k8s.io/v1beta4
  kind: ClusterConfiguration
  kubernetesVersion: v1.34.3
  controlPlaneEndpoint: api.corp.example:6443
  networking: {serviceSubnet: 10.96.0.0/12, podSubnet: 10.244.0.0/16, dnsDomain: cluster.local}
  apiServer:
    extraArgs: [{name: oidc-issuer-url, value: "https://sso.corp.example"}]
    extraEnvs: [{name: HTTPS_PROXY, value: "http://proxy.corp.example:3128"}]
  etcd: {external: {endpoints: ["https://10.20.0.9:2379"]}}
- apiVersion: kubeadm.k8s.io/v1beta4
  kind: InitConfiguration
  localAPIEndpoint: {advertiseAddress: 10.20.0.4, bindPort: 6443}
  nodeRegistration: {name: cp1, criSocket: /run/containerd/containerd.sock, kubeletExtraArgs: {node-ip: 10.20.0.4}}
---
- apiVersion: kops.k8s.io/v1alpha2
  kind: Cluster
  metadata: {name: kops.corp.example}
  spec:
    cloudProvider: aws
    kubernetesVersion: 1.31.0
    networkCIDR: 10.20.0.0/16
    nonMasqueradeCIDR: 100.64.0.0/10
    subnets: [{cidr: 10.20.0.0/24, zone: eu-west-1a}]
    egressProxy: {httpProxy: {host: proxy.corp.example, port: 3128}, excludes: ".corp.example,10.0.0.0/8"}
- apiVersion: kops.k8s.io/v1alpha2
  kind: InstanceGroup
  metadata: {name: nodes, labels: {kops.k8s.io/cluster: kops.corp.example}}
  spec: {role: Node}
---
- apiVersion: cluster.x-k8s.io/v1beta1
  kind: Cluster
  metadata: {name: shop}
  spec:
    clusterNetwork: {services: {cidrBlocks: [10.96.0.0/12]}, pods: {cidrBlocks: [10.244.0.0/16]}}
    controlPlaneRef: {kind: KubeadmControlPlane, name: shop}
    infrastructureRef: {kind: VCDCluster, name: shop}
- apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
  kind: VCDCluster
  metadata: {name: shop}
  spec:
    site: https://vcd.corp.example
    controlPlaneEndpoint: {host: 10.20.0.2, port: 6443}
    proxyConfigSpec: {httpsProxy: "http://proxy.corp.example:3128", noProxy: localhost}
- apiVersion: controlplane.cluster.x-k8s.io/v1beta1
  kind: KubeadmControlPlane
  metadata: {name: shop}
  spec:
    version: v1.34.3
    kubeadmConfigSpec:
      clusterConfiguration: {imageRepository: registry.corp.example, apiServer: {extraArgs: {cloud-provider: external}}}
      preKubeadmCommands: ["export HTTPS_PROXY=http://proxy.corp.example:3128", "echo no_proxy=.svc >> /etc/environment"]
      files:
        - path: /etc/systemd/system/containerd.service.d/proxy.conf
          content: "[Service]\nEnvironment=HTTPS_PROXY=http://proxy.corp.example:3128\n"
        - {path: /etc/environment, encoding: base64, append: true, content: YT1iCg==}
        - {path: /etc/default/kubelet, contentFrom: {secret: {name: proxy, key: value}}}
- apiVersion: bootstrap.cluster.x-k8s.io/v1beta1
  kind: KubeadmConfigTemplate
  metadata: {name: workers}
  spec: {template: {spec: {format: cloud-config, preKubeadmCommands: [hostname], joinConfiguration: {nodeRegistration: {}}}}}
