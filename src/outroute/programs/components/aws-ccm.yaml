apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: aws-ccm}
spec:
  description: AWS's cloud controller.
  upstream: [kubernetes/cloud-provider-aws]
  component: true
  client: go
  images:
    - "*/provider-aws/cloud-controller-manager"
  groups: [cloud-provider]
  cloud: aws
  calls:
    - {to: kubernetesAPI}
    - {to: cloudAPI}
  hook: cloud_provider
