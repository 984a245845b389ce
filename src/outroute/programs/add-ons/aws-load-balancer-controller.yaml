apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: aws-load-balancer-controller}
spec:
  description: Makes AWS load balancers.
  upstream:
    - kubernetes-sigs/aws-load-balancer-controller pkg/aws/cloud.go
    - kubernetes-sigs/aws-load-balancer-controller helm/aws-load-balancer-controller/values.yaml
  language: go
  client: go
  images: ["*/aws-load-balancer-controller"]
  charts:
    - {name: aws-load-balancer-controller, env: env, envForm: map}
  calls:
    - {to: kubernetesAPI}
    - {to: cloudAPI, optional: true}
    - {to: metadata, purpose: its VPC, optional: true, unlessFlag: [aws-vpc-id, aws-vpc-tags]}
    - {url: "https://ec2.{--aws-region|@region}.amazonaws.com", purpose: cloud API}
    - {url: "https://elasticloadbalancing.{--aws-region|@region}.amazonaws.com", purpose: cloud API}
    - {url: "https://acm.{--aws-region|@region}.amazonaws.com", purpose: certificates, optional: true}
    - url: "https://wafv2.{--aws-region|@region}.amazonaws.com"
      purpose: firewalls
      optional: true
      unless: {--enable-wafv2: "false"}
    - url: "https://shield.us-east-1.amazonaws.com"
      purpose: Shield
      harmless: true
      unless: {--enable-shield: "false"}
