apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: vector}
spec:
  description: Ships logs and metrics. Its API client ignores the variables.
  upstream:
    - vectordotdev/vector lib/vector-core/src/config/proxy.rs
  language: rust
  client: vector
  images: ["*/timberio/vector", "*/vectordotdev/vector"]
  charts:
    - {name: vector, env: env}
  calls:
    - each: sinks.*
      url: "{endpoint|endpoints|uri}"
      <<: &sink
        purpose: sink
        unless: {proxy.enabled|/proxy.enabled: "false"}
        ownProxy: {http: proxy.http|/proxy.http, https: proxy.https|/proxy.https, noProxy: proxy.no_proxy|/proxy.no_proxy}
    - <<: *sink
      each: sinks.*
      when: {type: datadog_*}
      url: "https://api.{site|=datadoghq.com}"
      unless: &elsewhere {endpoint: "*", proxy.enabled|/proxy.enabled: "false"}
    - <<: *sink
      each: sinks.*
      when: {type: datadog_logs}
      url: "https://http-intake.logs.{site|=datadoghq.com}"
      unless: *elsewhere
    - <<: *sink
      each: sinks.*
      when: {type: aws_s3}
      url: "https://{bucket}.s3.{region}.amazonaws.com"
      unless: *elsewhere
