apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: flagger}
spec:
  description: Runs canary releases.
  upstream:
    - fluxcd/flagger cmd/flagger/main.go
    - fluxcd/flagger pkg/notifier/client.go
    - fluxcd/flagger charts/flagger/values.yaml
  language: go
  client: go
  images: ["*/flagger"]
  charts:
    - {name: flagger, env: env}
  calls:
    - {to: kubernetesAPI}
    - {url: "{--metrics-server|=http://prometheus:9090}", purpose: canary metrics, optional: true}
    - {url: "{$SLACK_URL|--slack-url}", purpose: alerts, ownProxy: {url: $SLACK_PROXY_URL|--slack-proxy-url}}
  resources:
    - group: flagger.app
      kind: MetricTemplate
      plural: metrictemplates
      purpose: canary metrics
      urls: [spec.provider.address]
