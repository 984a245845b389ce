apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
kubernetesVersion: v1.34.3
controlPlaneEndpoint: 10.20.0.5:6443
networking:
  serviceSubnet: 10.96.0.0/12
  podSubnet: 10.244.0.0/16
apiServer:
  extraArgs:
    - {name: oidc-issuer-url, value: "https://login.example.com"}
    - {name: oidc-client-id, value: kubernetes}
