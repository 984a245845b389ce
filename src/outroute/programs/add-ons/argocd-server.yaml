apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: argocd-server}
spec:
  description: Argo CD's API and web server.
  upstream:
    - argoproj/argo-cd common/common.go
    - argoproj/argo-cd reposerver/apiclient/clientset.go
    - argoproj/argo-cd util/oidc/oidc.go
    - argoproj/argo-helm charts/argo-cd/values.yaml
  language: go
  client: go
  commands: [argocd-server]
  charts:
    - {name: argo-cd, env: server.env, otherEnv: [global.env]}
  calls:
    - {to: kubernetesAPI}
    - url: "https://argocd-repo-server:8081"
      purpose: default repo server
      symptom: "rpc error: code = Unavailable"
      optional: true
      unlessFlag: [repo-server]
      unlessVariable: ["*_REPO_SERVER"]
  resources:
    - group: ""
      kind: ConfigMap
      plural: configmaps
      purpose: single sign-on
      name: argocd-cm
      calls:
        - url: "https://{--dex-server|$ARGOCD_SERVER_DEX_SERVER|=argocd-dex-server:5556}"
          when: {data.dex.config: "*"}
          symptom: Failed to query provider
        - {url: "{data.oidc.config.issuer}", symptom: Failed to query provider}
