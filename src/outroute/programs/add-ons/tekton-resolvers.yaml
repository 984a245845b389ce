apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: tekton-resolvers}
spec:
  description: Fetches Tekton's Tasks and Pipelines from hubs, repositories and registries.
  upstream:
    - tektoncd/pipeline config/resolvers/resolvers-deployment.yaml
    - tektoncd/pipeline pkg/resolution/resolver/hub/params.go
  language: go
  client: go
  images: ["*/pipeline/resolvers", "*/pipeline/cmd/resolvers"]
  calls:
    - {to: kubernetesAPI}
    - {url: "{$ARTIFACT_HUB_API|=https://artifacthub.io}", purpose: hub resolver, optional: true}
