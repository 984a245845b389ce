apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: datadog-agent}
spec:
  description: Datadog's agents. The DD_PROXY variables beat the usual ones, and apply to checks too.
  upstream:
    - DataDog/datadog-agent pkg/util/http/transport.go
    - DataDog/helm-charts charts/datadog/values.yaml
    - DataDog/helm-charts charts/datadog/templates/_components-common-env.yaml
  language: go
  client: go
  images: ["*/datadoghq/agent", "*/datadog/agent", "*/registry.datadoghq.com/agent", "*/datadoghq.azurecr.io/agent", "*/datadoghq/cluster-agent", "*/datadog/cluster-agent", "*/registry.datadoghq.com/cluster-agent"]
  charts:
    - {name: datadog, env: datadog.env}
    - {name: datadog, env: clusterAgent.env}
  ownProxy: {http: $DD_PROXY_HTTP, https: $DD_PROXY_HTTPS, noProxy: $DD_PROXY_NO_PROXY}
  calls:
    - {to: kubernetesAPI, optional: true, when: &main {"@container": agent|cluster-agent|datadog*|main}}
    - {url: "{$DD_DD_URL}", purpose: intake, when: *main}
    - {url: "https://api.{$DD_SITE|=datadoghq.com}", purpose: intake, when: *main, unlessVariable: [DD_DD_URL]}
    - {url: "https://app.{$DD_SITE|=datadoghq.com}", purpose: intake, when: *main, unlessVariable: [DD_DD_URL]}
    - url: "https://{@version}-app.agent.{$DD_SITE|=datadoghq.com}"
      purpose: metrics intake
      when: *main
      unlessVariable: [DD_DD_URL]
    - url: "https://agent-http-intake.logs.{$DD_SITE|=datadoghq.com}"
      purpose: log intake
      when: {<<: *main, $DD_LOGS_ENABLED: "true"}
      optional: true
    - url: "https://trace.agent.{$DD_SITE|=datadoghq.com}"
      purpose: trace intake
      when: {"@container": trace-agent}
      optional: true
    - url: "https://process.{$DD_SITE|=datadoghq.com}"
      purpose: process intake
      when: {"@container": process-agent}
      optional: true
    - to: pods
      port: 80
      purpose: checks
      when: *main
      unless: {"@image": "*cluster-agent*"}
      symptom: checks fail with the proxy's error
