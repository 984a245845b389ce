apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: etcd}
spec:
  description: The cluster's store.
  upstream: [etcd-io/etcd]
  component: true
  client: go
  units: [etcd]
  runsAs: static-pod
  insideOnly: true
  hook: etcd
