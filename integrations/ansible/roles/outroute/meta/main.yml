galaxy_info:
  author: outroute
  description: Bring a Kubernetes node to an outroute policy, probe it, and roll back if that fails
  license: MIT
  min_ansible_version: "2.16"
