apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: argo-workflows-server}
spec:
  description: Argo Workflows' API and web server.
  upstream:
    - argoproj/argo-workflows config/config.go
    - argoproj/argo-helm charts/argo-workflows/values.yaml
  language: go
  client: go
  images: ["*/argocli"]
  charts:
    - {name: argo-workflows, env: server.extraEnv}
  calls:
    - {to: kubernetesAPI}
  resources:
    - group: ""
      kind: ConfigMap
      plural: configmaps
      purpose: single sign-on and artifacts
      name: "*workflow-controller-configmap"
      calls:
        - {url: "{data.config.sso.issuer|data.sso.issuer}"}
        - url: "https://{data.config.artifactRepository.s3.endpoint|data.artifactRepository.s3.endpoint}"
          optional: true
