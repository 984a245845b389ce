#cloud-config
# Knows nothing of a proxy.
package_update: true
packages: [containerd]
runcmd:
  - curl -fsSLo /usr/local/bin/kubeadm https://downloads.example.com/v1.34.3/kubeadm
  - chmod +x /usr/local/bin/kubeadm
  - kubeadm init --config /etc/kubernetes/kubeadm.yaml
