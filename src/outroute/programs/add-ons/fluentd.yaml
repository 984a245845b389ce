apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: fluentd}
spec:
  description: Ships logs. Its `http` output takes HTTP_PROXY as its own proxy, and reads no bypass list.
  upstream:
    - fluent/fluentd lib/fluent/plugin/out_http.rb
    - fluent/fluentd-kubernetes-daemonset templates/conf/fluent.conf.erb
    - fluent/fluentd-kubernetes-daemonset templates/conf/kubernetes.conf.erb
    - fluent/helm-charts charts/fluentd/values.yaml
  language: ruby
  images: ["*/fluentd", "*/fluentd-kubernetes-daemonset"]
  configSyntax: fluentd
  charts:
    - {name: fluentd, env: env}
  calls:
    - {to: kubernetesAPI, when: {"@files|@image": "*kubernetes_metadata*|*daemonset*"}, optional: true}
    - each: match|store
      when: {type: http}
      url: "{endpoint}"
      purpose: output
      ownProxy: {url: proxy|$HTTP_PROXY|$http_proxy, ignoresVariables: true}
    - each: match|store
      when: {type: elasticsearch*|opensearch*}
      url: "{scheme|=http}://{host}:{port|=9200}"
      purpose: output
      optional: true
    - url: "{$FLUENT_ELASTICSEARCH_SCHEME|=http}://{$FLUENT_ELASTICSEARCH_HOST}:{$FLUENT_ELASTICSEARCH_PORT|=9200}"
      purpose: output
      optional: true
