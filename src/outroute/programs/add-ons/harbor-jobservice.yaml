apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: harbor-jobservice}
spec:
  description: Runs Harbor's replications and scans.
  upstream:
    - goharbor/harbor-helm values.yaml
    - goharbor/harbor-helm templates/jobservice/jobservice-cm-env.yaml
  language: go
  client: go
  images: ["*/harbor-jobservice"]
  charts:
    - name: harbor
      env: jobservice.extraEnvVars
      httpProxy: proxy.httpProxy
      httpsProxy: proxy.httpsProxy
      noProxy: proxy.noProxy
  calls:
    - {url: "{$CORE_URL}", purpose: status hooks}
