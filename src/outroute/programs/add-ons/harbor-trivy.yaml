apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: harbor-trivy}
spec:
  description: Harbor's scanner, which downloads Trivy's database.
  upstream:
    - goharbor/harbor-helm values.yaml
    - goharbor/harbor-helm templates/trivy/trivy-sts.yaml
    - aquasecurity/trivy pkg/db/db.go
  language: go
  client: go
  images: ["*/trivy-adapter-photon", "*/harbor-scanner-trivy", "*/harbor-adapter-trivy"]
  charts:
    - name: harbor
      env: trivy.extraEnvVars
      httpProxy: proxy.httpProxy
      httpsProxy: proxy.httpsProxy
      noProxy: proxy.noProxy
  calls:
    - image: "$SCANNER_TRIVY_DB_REPOSITORY|=ghcr.io/aquasecurity/trivy-db"
      purpose: vulnerability database
      unless: {$SCANNER_TRIVY_SKIP_UPDATE: "true"}
