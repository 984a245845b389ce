apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: gpu-operator}
spec:
  description: Makes the pods of NVIDIA's driver and tools.
  upstream:
    - NVIDIA/gpu-operator controllers/object_controls.go
    - NVIDIA/gpu-operator deployments/gpu-operator/values.yaml
  language: go
  client: go
  images: ["*/gpu-operator"]
  charts:
    - {name: gpu-operator, env: operator.env}
  pods:
    - group: nvidia.com
      kind: ClusterPolicy
      plural: clusterpolicies
      clusterScoped: true
      program: nvidia-driver
      env: spec.driver.env
      ifField: spec.driver.enabled
  calls:
    - {to: kubernetesAPI}
