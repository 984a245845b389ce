apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: rook}
spec:
  description: Runs Ceph. It calls each object store's gateway by its Service name.
  upstream:
    - rook/rook pkg/operator/ceph/object/rgw.go
    - rook/rook pkg/operator/ceph/object/s3-handlers.go
    - rook/rook deploy/charts/rook-ceph/values.yaml
  language: go
  client: go
  images: ["*/rook/ceph"]
  insideOnly: true
  calls:
    - {to: kubernetesAPI, ifArgument: [operator, discover]}
  resources:
    - group: ceph.rook.io
      kind: CephObjectStore
      plural: cephobjectstores
      purpose: object store's admin API
      calls:
        - url: "http://rook-ceph-rgw-{metadata.name}.{metadata.namespace}.svc:{spec.gateway.port}"
          ifArgument: [operator]
          unless: {spec.gateway.securePort: "[1-9]*"}
