apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: cloudnative-pg}
spec:
  description: Runs PostgreSQL. Its calls to the instances ignore the variables.
  upstream:
    - cloudnative-pg/cloudnative-pg api/v1/cluster_types.go
    - cloudnative-pg/cloudnative-pg pkg/management/postgres/webserver/client/common/client.go
    - cloudnative-pg/charts charts/cloudnative-pg/values.yaml
  language: go
  client: go
  images: ["*/cloudnative-pg"]
  charts:
    - {name: cloudnative-pg, env: additionalEnv}
  pods:
    - {group: postgresql.cnpg.io, kind: Cluster, plural: clusters, program: cloudnative-pg-instance, env: spec.env}
  calls:
    - {to: kubernetesAPI}
