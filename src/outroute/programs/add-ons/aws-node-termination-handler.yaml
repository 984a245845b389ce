apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: aws-node-termination-handler}
spec:
  description: Drains nodes that AWS is about to take back.
  upstream:
    - aws/aws-node-termination-handler pkg/config/config.go
    - aws/aws-node-termination-handler pkg/webhook/webhook.go
    - aws/aws-node-termination-handler config/helm/aws-node-termination-handler/values.yaml
  language: go
  client: go
  images: ["*/aws-node-termination-handler"]
  charts:
    - {name: aws-node-termination-handler, env: extraEnv}
  calls:
    - {to: kubernetesAPI}
    - {url: "{$QUEUE_URL}", purpose: interruptions}
    - {url: "{$WEBHOOK_URL}", purpose: notices, ownProxy: {url: $WEBHOOK_PROXY, ignoresVariables: true}}
