apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: harbor-core}
spec:
  description: Harbor's API, which calls its other parts by their Service names.
  upstream:
    - goharbor/harbor-helm values.yaml
    - goharbor/harbor-helm templates/core/core-cm.yaml
  language: go
  client: go
  images: ["*/harbor-core"]
  charts:
    - name: harbor
      env: core.extraEnvVars
      httpProxy: proxy.httpProxy
      httpsProxy: proxy.httpsProxy
      noProxy: proxy.noProxy
  calls:
    - {url: "{$JOBSERVICE_URL}", purpose: job service}
    - {url: "{$REGISTRY_URL}", purpose: registry}
    - {url: "{$PORTAL_URL}", purpose: portal}
