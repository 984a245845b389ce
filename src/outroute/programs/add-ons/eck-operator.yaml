apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: eck-operator}
spec:
  description: Makes the pods of Elasticsearch, Kibana, Beats and Elastic Agent. Its calls to them ignore the variables.
  upstream:
    - elastic/cloud-on-k8s pkg/controller/common/http/http_client.go
    - elastic/cloud-on-k8s pkg/apis/kibana/v1/kibana_types.go
    - elastic/cloud-on-k8s pkg/apis/elasticsearch/v1/elasticsearch_types.go
    - elastic/cloud-on-k8s pkg/apis/beat/v1beta1/beat_types.go
    - elastic/cloud-on-k8s deploy/eck-operator/values.yaml
  language: go
  client: go
  images: ["*/eck-operator"]
  charts:
    - {name: eck-operator, env: env}
  pods:
    - group: kibana.k8s.elastic.co
      kind: Kibana
      plural: kibanas
      program: kibana
      env: spec.podTemplate.spec.containers
      container: kibana
    - group: elasticsearch.k8s.elastic.co
      kind: Elasticsearch
      plural: elasticsearches
      advice: &advice "Run `outroute operator`, or set them in its `podTemplate`."
    - {group: beat.k8s.elastic.co, kind: Beat, plural: beats, advice: *advice}
    - {group: agent.k8s.elastic.co, kind: Agent, plural: agents, advice: *advice}
  calls:
    - {to: kubernetesAPI}
