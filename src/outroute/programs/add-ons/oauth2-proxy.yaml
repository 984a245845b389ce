apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: oauth2-proxy}
spec:
  description: Signs users in, in front of an application.
  upstream:
    - oauth2-proxy/oauth2-proxy pkg/requests/http.go
    - oauth2-proxy/oauth2-proxy pkg/upstream/http.go
    - oauth2-proxy/oauth2-proxy providers/github.go
    - oauth2-proxy/oauth2-proxy providers/google.go
    - oauth2-proxy/oauth2-proxy providers/azure.go
    - oauth2-proxy/oauth2-proxy pkg/apis/options/legacy_options.go
    - oauth2-proxy/manifests helm/oauth2-proxy/values.yaml
  language: go
  client: go
  images: ["*/oauth2-proxy"]
  charts:
    - {name: oauth2-proxy, env: extraEnv}
  calls:
    - url: "{--redeem-url|--oidc-issuer-url|$OAUTH2_PROXY_OIDC_ISSUER_URL|redeem_url|oidc_issuer_url}"
      purpose: identity provider
    - {url: "{--upstream|$OAUTH2_PROXY_UPSTREAMS|upstreams}", only: "http*", purpose: upstream}
    - url: "https://github.com"
      purpose: identity provider
      when: &github {--provider|$OAUTH2_PROXY_PROVIDER|provider: github}
      unlessFlag: [redeem-url]
    - {url: "https://api.github.com", purpose: identity provider, when: *github, unlessFlag: [validate-url]}
    - url: "https://www.googleapis.com"
      purpose: identity provider
      when: {--provider|$OAUTH2_PROXY_PROVIDER|provider|=google: google}
      unlessFlag: [alpha-config]
      optional: true
    - url: "https://login.microsoftonline.com"
      purpose: identity provider
      when: {--provider|$OAUTH2_PROXY_PROVIDER|provider: azure|entra-id}
