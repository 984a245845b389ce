apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: keda-metrics-apiserver}
spec:
  description: Serves KEDA's metrics, which it gets from the operator by gRPC.
  upstream:
    - kedacore/keda cmd/adapter/main.go
    - kedacore/keda pkg/metricsservice/client.go
    - kedacore/charts keda/values.yaml
  language: go
  client: go
  images: ["*/keda-metrics-apiserver"]
  charts:
    - {name: keda, env: env}
  calls:
    - {to: kubernetesAPI}
    - url: "https://{--metrics-service-address}"
      purpose: KEDA's operator
      client: grpc-go
      byAddress: &old ">=2.15,<2.17"
    - url: "https://keda-operator.{@namespace}.svc.cluster.local:9666"
      purpose: KEDA's operator
      client: grpc-go
      byAddress: *old
      unlessFlag: [metrics-service-address]
