apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: dex}
spec:
  description: An OpenID provider in front of others.
  upstream:
    - dexidp/dex connector/github/github.go
    - dexidp/dex connector/gitlab/gitlab.go
    - dexidp/dex connector/google/google.go
    - dexidp/dex connector/microsoft/microsoft.go
    - dexidp/dex pkg/httpclient/httpclient.go
    - dexidp/helm-charts charts/dex/values.yaml
  language: go
  client: go
  images: ["*/dex"]
  charts:
    - {name: dex, env: envVars}
  calls:
    - {to: kubernetesAPI, when: {storage.type: kubernetes}, optional: true}
    - {each: connectors, when: {type: oidc|openshift}, url: "{config.issuer}", purpose: identity provider}
    - each: connectors
      when: {type: github}
      url: "https://{config.hostName|=github.com}"
      purpose: identity provider
    - each: connectors
      when: {type: github}
      url: "https://{config.hostName|=api.github.com}"
      purpose: identity provider
    - each: connectors
      when: {type: gitlab}
      url: "{config.baseURL|=https://gitlab.com}"
      purpose: identity provider
    - {each: connectors, when: {type: google}, url: "https://accounts.google.com", purpose: identity provider}
    - {each: connectors, when: {type: google}, url: "https://oauth2.googleapis.com", purpose: identity provider}
    - each: connectors
      when: {type: microsoft}
      url: "https://login.microsoftonline.com"
      purpose: identity provider
    - {each: connectors, when: {type: microsoft}, url: "https://graph.microsoft.com", purpose: identity provider}
