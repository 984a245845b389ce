apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: trivy}
spec:
  description: Scans images, with a database that it downloads.
  upstream:
    - aquasecurity/trivy pkg/db/db.go
    - aquasecurity/trivy pkg/oci/artifact.go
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
      unless: &skipped {--skip-db-update|--skip-update|$TRIVY_SKIP_DB_UPDATE: "true", --server|$TRIVY_SERVER: "*"}
    - image: "--db-repository|$TRIVY_DB_REPOSITORY|=ghcr.io/aquasecurity/trivy-db"
      versions: ">=0.29,<0.37"
      purpose: database without certificate checks
      when: {--insecure|$TRIVY_INSECURE: "true"}
      unless: *skipped
      ownProxy: {ignoresVariables: true, advice: "Upgrade to 0.37, or have it trust the proxy's CA and drop `--insecure`."}
    - {url: "{--server|$TRIVY_SERVER}", purpose: Trivy server}
