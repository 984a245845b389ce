apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: memcached}
spec:
  description: A cache with no HTTP client.
  upstream: [memcached/memcached]
  language: c
  images: ["*/memcached"]
