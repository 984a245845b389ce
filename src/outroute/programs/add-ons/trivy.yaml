apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: trivy}
spec:
  description: Scans images, with a database that it downloads.
  upstream:
    - aquasecurity/trivy pkg/db/db.go
    - aquasecurity/trivy pkg/javadb/client.go
    - aquasecurity/trivy pkg/notification/notice.go
    - aquasecurity/trivy-operator deploy/helm/templates/trivy-server/statefulset.yaml
  language: go
  client: go
  images: ["*/trivy"]
  charts:
    - {name: trivy-operator, httpProxy: trivy.httpProxy, httpsProxy: trivy.httpsProxy, noProxy: trivy.noProxy}
  calls:
    - image: "--db-repository|$TRIVY_DB_REPOSITORY|=mirror.gcr.io/aquasec/trivy-db,ghcr.io/aquasecurity/trivy-db"
      purpose: vulnerability database
      symptom: failed to download vulnerability DB
      unless: {--skip-db-update|--skip-update|$TRIVY_SKIP_DB_UPDATE: "true", --server|$TRIVY_SERVER: "*"}
    - {url: "{--server|$TRIVY_SERVER}", purpose: Trivy server}
