apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: datadog-operator}
spec:
  description: Makes Datadog's agents.
  upstream:
    - DataDog/helm-charts charts/datadog-operator/values.yaml
  language: go
  client: go
  images: ["*/datadoghq/operator", "*/datadog/operator", "*/registry.datadoghq.com/operator"]
  charts:
    - {name: datadog-operator, env: env}
  pods:
    - {group: datadoghq.com, kind: DatadogAgent, plural: datadogagents, program: datadog-agent, env: spec.global.env}
  calls:
    - {to: kubernetesAPI}
