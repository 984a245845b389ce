apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: argocd-dex}
spec:
  description: Dex as Argo CD starts it, with the connectors of argocd-cm.
  upstream:
    - argoproj/argo-cd common/common.go
    - dexidp/dex connector/github/github.go
    - dexidp/dex connector/microsoft/microsoft.go
    - argoproj/argo-helm charts/argo-cd/values.yaml
  language: go
  client: go
  commands: [argocd-dex]
  charts:
    - {name: argo-cd, env: dex.env, otherEnv: [global.env]}
  calls:
    - {to: kubernetesAPI}
  resources:
    - group: ""
      kind: ConfigMap
      plural: configmaps
      purpose: identity provider
      name: argocd-cm
      calls:
        - {each: data.dex.config.connectors, url: "{config.issuer|config.baseURL}"}
        - {each: data.dex.config.connectors, when: {type: github}, url: "https://{config.hostName|=api.github.com}"}
        - {each: data.dex.config.connectors, when: {type: github}, url: "https://{config.hostName|=github.com}"}
        - {each: data.dex.config.connectors, when: {type: microsoft}, url: "https://login.microsoftonline.com"}
