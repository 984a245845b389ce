apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: elastic-beats}
spec:
  description: Filebeat, Metricbeat and Elastic Agent.
  upstream:
    - elastic/elastic-agent-libs transport/httpcommon/proxy.go
    - elastic/helm-charts filebeat/values.yaml
    - elastic/helm-charts metricbeat/values.yaml
  language: go
  client: go
  images: ["*/filebeat", "*/metricbeat", "*/heartbeat", "*/auditbeat", "*/elastic-agent"]
  charts:
    - {name: filebeat, env: daemonset.extraEnvs}
    - {name: metricbeat, env: daemonset.extraEnvs}
  calls:
    - {to: kubernetesAPI, optional: true}
    - each: output.elasticsearch|outputs.*
      url: "{protocol|=http}://{hosts}"
      unless: {proxy_disable: "true", type: logstash|kafka}
      purpose: output
      ownProxy: {url: proxy_url}
    - {url: "{$FLEET_URL}", purpose: Fleet Server}
