apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: vector}
spec:
  description: Ships logs and metrics. Its API client ignores the variables.
  upstream: [vectordotdev/vector lib/vector-core/src/config/proxy.rs]
  client: vector
  images: ["*/timberio/vector", "*/vectordotdev/vector"]
  charts:
    - {name: vector, env: env}
