apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: aws-csi}
spec:
  description: AWS's storage drivers.
  upstream: [kubernetes-sigs/aws-ebs-csi-driver, kubernetes-sigs/aws-efs-csi-driver]
  component: true
  client: go
  images:
    - "*/aws-ebs-csi-driver"
    - "*/aws-efs-csi-driver"
  groups: [cloud-provider]
  cloud: aws
  calls:
    - {to: kubernetesAPI}
    - {to: cloudAPI}
  hook: cloud_provider
