apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: keda}
spec:
  description: Scales workloads by what its triggers report.
  upstream:
    - kedacore/keda pkg/util/http.go
    - kedacore/keda pkg/scalers/prometheus_scaler.go
    - kedacore/charts keda/values.yaml
  language: go
  client: go
  images: ["*/keda"]
  charts:
    - {name: keda, env: env}
  calls:
    - {to: kubernetesAPI}
  resources:
    - group: keda.sh
      kind: ScaledObject
      plural: scaledobjects
      purpose: triggers
      calls: &triggers
        - {each: spec.triggers.metadata, url: "{serverAddress|url|queueURL|organizationURL|host}", only: "http*"}
        - each: spec.triggers
          when: {type: aws-cloudwatch}
          url: "https://monitoring.{metadata.awsRegion}.amazonaws.com"
        - {each: spec.triggers, when: {type: aws-sqs-queue}, url: "https://sqs.{metadata.awsRegion}.amazonaws.com"}
        - each: spec.triggers
          when: {type: azure-servicebus}
          url: "https://{metadata.namespace}.servicebus.windows.net"
        - {each: spec.triggers, when: {type: external*}, url: "https://{metadata.scalerAddress}", client: grpc-go}
    - group: keda.sh
      kind: ScaledJob
      plural: scaledjobs
      purpose: triggers
      calls: *triggers
