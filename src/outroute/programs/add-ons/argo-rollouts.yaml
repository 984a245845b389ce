apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: argo-rollouts}
spec:
  description: Rolls out step by step, and asks metrics providers between steps.
  upstream:
    - argoproj/argo-rollouts metricproviders/prometheus/prometheus.go
    - argoproj/argo-rollouts metricproviders/datadog/datadog.go
    - argoproj/argo-rollouts metricproviders/webmetric/webmetric.go
    - argoproj/argo-helm charts/argo-rollouts/values.yaml
  language: go
  client: go
  images: ["*/argo-rollouts"]
  charts:
    - {name: argo-rollouts, env: controller.extraEnv}
  calls:
    - {to: kubernetesAPI}
  resources:
    - group: argoproj.io
      kind: AnalysisTemplate
      plural: analysistemplates
      purpose: analysis
      calls: &providers
        - {each: spec.metrics.*.provider.prometheus, url: "{address}"}
        - {each: spec.metrics.*.provider.web, url: "{url}", unless: {insecure: "true"}}
        - each: spec.metrics.*.provider.web
          url: "{url}"
          when: {insecure: "true"}
          ownProxy: {ignoresVariables: true, advice: "Remove `insecure`, whose transport has no proxy."}
        - {each: spec.metrics.*.provider.datadog, url: "https://api.datadoghq.com", optional: true}
    - group: argoproj.io
      kind: ClusterAnalysisTemplate
      plural: clusteranalysistemplates
      purpose: analysis
      clusterScoped: true
      calls: *providers
