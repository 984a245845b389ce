apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: victoriametrics-operator}
spec:
  description: Makes the pods of VictoriaMetrics.
  upstream:
    - VictoriaMetrics/helm-charts charts/victoria-metrics-operator/values.yaml
  language: go
  client: go
  images: ["*/victoriametrics/operator"]
  charts:
    - {name: victoria-metrics-operator, env: env}
  pods:
    - group: operator.victoriametrics.com
      kind: VMAgent
      plural: vmagents
      advice: &advice "Run `outroute operator`, or set its `spec.extraEnvs`."
    - {group: operator.victoriametrics.com, kind: VMAlertmanager, plural: vmalertmanagers, advice: *advice}
  calls:
    - {to: kubernetesAPI}
