apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: nvidia-driver}
spec:
  description: Builds NVIDIA's driver, with kernel headers that it downloads.
  upstream:
    - NVIDIA/gpu-driver-container ubuntu22.04/nvidia-driver
    - NVIDIA/gpu-operator assets/state-driver/0500_daemonset.yaml
    - NVIDIA/gpu-operator deployments/gpu-operator/values.yaml
  language: shell
  client: apt
  images: ["*/nvidia/driver"]
  charts:
    - {name: gpu-operator, env: driver.env}
  calls:
    - url: "http://archive.ubuntu.com"
      purpose: kernel headers
      symptom: Could not resolve Linux kernel version
      when: {"@image": "*ubuntu*"}
      unless: {"@mounts": repo-config, "@arguments": reload_nvidia_peermem}
