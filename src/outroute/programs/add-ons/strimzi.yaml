apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: strimzi}
spec:
  description: Runs Kafka, and passes its proxy variables to the pods that it makes.
  upstream:
    - strimzi/strimzi-kafka-operator cluster-operator/src/main/java/io/strimzi/operator/cluster/model/SharedEnvironmentProvider.java
    - strimzi/strimzi-kafka-operator operator-common/src/main/java/io/strimzi/operator/common/OperatorKubernetesClientBuilder.java
    - strimzi/strimzi-kafka-operator helm-charts/helm3/strimzi-kafka-operator/values.yaml
  language: java
  client: fabric8
  images: ["*/strimzi/operator"]
  exposesCredentials: it copies its variables' values into the pods that it makes
  charts:
    - {name: strimzi-kafka-operator, env: extraEnvs}
  pods:
    - {group: kafka.strimzi.io, kind: Kafka, plural: kafkas, inherits: true}
    - {group: kafka.strimzi.io, kind: KafkaConnect, plural: kafkaconnects, inherits: true}
  calls:
    - {to: kubernetesAPI}
  resources:
    - group: kafka.strimzi.io
      kind: KafkaConnect
      plural: kafkaconnects
      purpose: its builds' downloads
      calls:
        - url: "{spec.build.plugins.artifacts.url}"
          client: curl-8
          ifArgument: [/opt/strimzi/bin/cluster_operator_run.sh]
