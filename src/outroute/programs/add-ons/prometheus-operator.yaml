apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: prometheus-operator}
spec:
  description: Makes the pods of Prometheus, Alertmanager and Thanos Ruler.
  upstream:
    - prometheus-operator/prometheus-operator pkg/apis/monitoring/v1/prometheus_types.go
    - prometheus-operator/prometheus-operator pkg/apis/monitoring/v1/alertmanager_types.go
    - prometheus-operator/prometheus-operator pkg/apis/monitoring/v1/thanos_types.go
    - prometheus-community/helm-charts charts/kube-prometheus-stack/values.yaml
  language: go
  client: go
  images: ["*/prometheus-operator"]
  charts:
    - {name: kube-prometheus-stack, env: prometheusOperator.env, envForm: map}
  pods:
    - group: monitoring.coreos.com
      kind: Prometheus
      plural: prometheuses
      program: prometheus
      env: spec.containers
      container: prometheus
    - group: monitoring.coreos.com
      kind: PrometheusAgent
      plural: prometheusagents
      program: prometheus
      env: spec.containers
      container: prometheus
    - group: monitoring.coreos.com
      kind: Alertmanager
      plural: alertmanagers
      program: alertmanager
      env: spec.containers
      container: alertmanager
      configSecret: "alertmanager-{name}"
    - group: monitoring.coreos.com
      kind: ThanosRuler
      plural: thanosrulers
      program: thanos
      env: spec.containers
      container: thanos-ruler
  calls:
    - {to: kubernetesAPI}
