apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: thanos}
spec:
  description: Joins Prometheus servers and buckets. Its querier resolves their names itself, and dials pod addresses.
  upstream:
    - thanos-io/thanos pkg/query/endpointset.go
    - thanos-io/thanos cmd/thanos/query_frontend.go
    - thanos-io/thanos cmd/thanos/endpointset.go
  language: go
  client: go
  images: ["*/thanos"]
  calls:
    - to: pods
      port: 10901
      purpose: store APIs
      when: {--endpoint|--store|--endpoint-group: "dns*+*"}
      symptom: stores are down
    - url: "https://{--endpoint|--store}"
      purpose: store APIs
      client: grpc-go
      unless: {--endpoint|--store: "dns*+*"}
    - each: config
      when: {/type: s3}
      url: "https://{bucket}.{endpoint}"
      only: "*.amazonaws.com"
      purpose: object store
    - each: config
      when: {/type: s3}
      unless: {endpoint: "*.amazonaws.com", insecure: "true"}
      url: "https://{endpoint}"
      purpose: object store
    - {each: config, when: {/type: s3, insecure: "true"}, url: "http://{endpoint}", purpose: object store}
    - {each: config, when: {/type: gcs}, url: "https://storage.googleapis.com", purpose: object store}
    - each: config
      when: {/type: azure}
      url: "https://{storage_account}.{endpoint|=blob.core.windows.net}"
      purpose: object store
