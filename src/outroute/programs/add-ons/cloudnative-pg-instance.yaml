apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: cloudnative-pg-instance}
spec:
  description: A PostgreSQL instance of CloudNativePG. Its backups go through Barman, in Python.
  upstream:
    - cloudnative-pg/cloudnative-pg api/v1/cluster_types.go
  language: go
  client: go
  images: ["*/cloudnative-pg/postgresql", "*/cloudnative-pg/postgis"]
  calls:
    - {to: kubernetesAPI}
  resources:
    - group: postgresql.cnpg.io
      kind: Cluster
      plural: clusters
      purpose: backups
      calls:
        - {url: "{spec.backup.barmanObjectStore.endpointURL}", client: python-botocore, symptom: WAL archiving fails}
