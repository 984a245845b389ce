apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: redis}
spec:
  description: A data store with no HTTP client.
  upstream: [redis/redis, valkey-io/valkey]
  language: c
  images: ["*/redis", "*/valkey"]
