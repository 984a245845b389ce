apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: aws-load-balancer-controller}
spec:
  description: Makes AWS load balancers.
  upstream: [kubernetes-sigs/aws-load-balancer-controller pkg/aws/cloud.go]
  client: go
  images: ["*/aws-load-balancer-controller"]
  calls:
    - {to: kubernetesAPI}
    - {to: cloudAPI, optional: true}
  charts:
    - {name: aws-load-balancer-controller, env: env, envForm: map}
