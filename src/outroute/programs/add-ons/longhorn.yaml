apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: longhorn}
spec:
  description: Block storage. It reaches its peers by pod address.
  upstream: [longhorn/longhorn-manager]
  client: go
  images: ["*/longhorn-manager", "*/longhorn-instance-manager"]
  calls:
    - {to: kubernetesAPI}
    - to: pods
      port: 8500
      purpose: instance managers
      symptom: volumes do not attach, and replicas fault
      ifArgument: [daemon, instance-manager]
