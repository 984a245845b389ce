apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: cluster-autoscaler}
spec:
  description: Adds and removes nodes.
  upstream:
    - kubernetes/autoscaler cluster-autoscaler/cloudprovider/aws/aws_manager.go
    - kubernetes/autoscaler cluster-autoscaler/cloudprovider/aws/aws_util.go
    - kubernetes/autoscaler cluster-autoscaler/charts/cluster-autoscaler/values.yaml
  language: go
  client: go
  images: ["*/cluster-autoscaler"]
  charts:
    - {name: cluster-autoscaler, env: extraEnv, envForm: map}
  calls:
    - {to: kubernetesAPI}
    - {to: cloudAPI, optional: true}
    - {url: "https://autoscaling.{@region}.amazonaws.com", purpose: cloud API, when: {--cloud-provider: aws}}
    - {url: "https://ec2.{@region}.amazonaws.com", purpose: cloud API, when: {--cloud-provider: aws}}
    - {url: "https://eks.{@region}.amazonaws.com", purpose: cloud API, when: {--cloud-provider: aws}, optional: true}
    - {url: "https://management.azure.com", purpose: cloud API, when: {--cloud-provider: azure}}
    - url: "https://login.microsoftonline.com"
      purpose: cloud credentials
      when: {--cloud-provider: azure}
      optional: true
    - {url: "https://compute.googleapis.com", purpose: cloud API, when: {--cloud-provider: gce}}
    - {url: "https://api.hetzner.cloud", purpose: cloud API, when: {--cloud-provider: hetzner}}
