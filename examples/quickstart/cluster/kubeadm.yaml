apiVersion: kubeadm.k8s.io/v1beta4
kind: InitConfiguration
localAPIEndpoint:
  advertiseAddress: 10.20.0.11
nodeRegistration:
  name: cp-1
  criSocket: unix:///run/containerd/containerd.sock
---
apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
kubernetesVersion: v1.34.3
controlPlaneEndpoint: api.corp.example:6443
apiServer:
  extraArgs:
    - {name: oidc-issuer-url, value: "https://login.idp.example"}
    - {name: oidc-client-id, value: kubernetes}
networking:
  serviceSubnet: 10.96.0.0/12
  podSubnet: 10.244.0.0/16
