# An older cluster, whose kubelet and controller manager run vSphere's provider themselves.
apiVersion: kubeadm.k8s.io/v1beta3
kind: ClusterConfiguration
kubernetesVersion: v1.28.9
controlPlaneEndpoint: api.corp.example:6443
networking: {serviceSubnet: 10.96.0.0/12, podSubnet: 10.244.0.0/16}
controllerManager:
  extraArgs: {cloud-provider: vsphere, cloud-config: /etc/kubernetes/vsphere.conf}
---
apiVersion: kubeadm.k8s.io/v1beta3
kind: InitConfiguration
nodeRegistration:
  kubeletExtraArgs: {cloud-provider: vsphere}
