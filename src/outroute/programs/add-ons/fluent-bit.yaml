apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: fluent-bit}
spec:
  description: Ships logs. It reads HTTP_PROXY alone, and an entry must equal the host.
  upstream:
    - fluent/fluent-bit src/flb_upstream.c
    - fluent/fluent-bit plugins/filter_kubernetes/kubernetes.c
    - fluent/helm-charts charts/fluent-bit/values.yaml
    - aws/eks-charts stable/aws-for-fluent-bit/values.yaml
  language: c
  client: fluent-bit
  images: ["*/fluent-bit", "*/aws-for-fluent-bit"]
  configSyntax: fluent-bit
  charts:
    - {name: fluent-bit, env: env}
    - {name: aws-for-fluent-bit, env: env}
  calls:
    - url: "https://kubernetes.default.svc"
      purpose: Kubernetes API
      optional: true
      unless: {pipeline.filters.kube_url: "*"}
    - {url: "{pipeline.filters.kube_url}", purpose: Kubernetes API, optional: true}
    - each: pipeline.outputs
      url: "http://{host}:{port|=80}"
      unless: {tls: "on|true", net.proxy_env_ignore: "on|true"}
      purpose: output
    - each: pipeline.outputs
      url: "https://{host}:{port|=443}"
      when: {tls: "on|true"}
      unless: {net.proxy_env_ignore: "on|true"}
      purpose: output
    - each: pipeline.outputs
      when: {name: cloudwatch_logs}
      url: "https://logs.{region}.amazonaws.com"
      unless: {endpoint: "*"}
      purpose: output
    - each: pipeline.outputs
      when: {name: s3}
      url: "https://s3.{region}.amazonaws.com"
      unless: {endpoint: "*"}
      purpose: output
