apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: karpenter}
spec:
  description: Adds and removes nodes on AWS.
  upstream:
    - aws/karpenter-provider-aws pkg/operator/operator.go
    - aws/karpenter-provider-aws pkg/operator/options/options.go
    - aws/karpenter-provider-aws pkg/providers/pricing/pricing.go
    - aws/karpenter-provider-aws pkg/controllers/controllers.go
    - aws/karpenter-provider-aws charts/karpenter/values.yaml
  language: go
  client: go
  images: ["*/karpenter", "*/karpenter/controller"]
  charts:
    - {name: karpenter, env: controller.env}
  calls:
    - {to: kubernetesAPI}
    - {to: cloudAPI, optional: true}
    - {to: metadata, purpose: its region, optional: true, unlessVariable: [AWS_REGION, AWS_DEFAULT_REGION]}
    - {url: "https://ec2.{@region}.amazonaws.com", purpose: cloud API}
    - {url: "https://ssm.{@region}.amazonaws.com", purpose: machine images}
    - {url: "https://eks.{@region}.amazonaws.com", purpose: cluster details, optional: true}
    - {url: "https://sqs.{@region}.amazonaws.com", purpose: interruptions, when: {$INTERRUPTION_QUEUE: "*"}}
    - url: "https://iam.amazonaws.com"
      purpose: instance profiles
      optional: true
      unless: &isolated {$ISOLATED_VPC: "true"}
    - url: "https://api.pricing.eu-central-1.amazonaws.com"
      purpose: prices
      harmless: true
      when: {"@region": eu-*}
      unless: *isolated
    - url: "https://api.pricing.ap-south-1.amazonaws.com"
      purpose: prices
      harmless: true
      when: {"@region": ap-*}
      unless: *isolated
    - url: "https://api.pricing.us-east-1.amazonaws.com"
      purpose: prices
      harmless: true
      unless: {<<: *isolated, "@region": eu-*|ap-*|cn-*}
