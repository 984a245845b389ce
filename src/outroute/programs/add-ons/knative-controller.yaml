apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: knative-controller}
spec:
  description: Knative Serving's controller, which resolves each Revision's tags at the registry.
  upstream:
    - knative/serving pkg/reconciler/revision/resolve.go
    - knative/serving pkg/deployment/config.go
    - knative/serving config/core/deployments/controller.yaml
  language: go
  client: go
  images: ["*/serving/cmd/controller"]
  pods:
    - {group: serving.knative.dev, kind: Service, plural: services}
  calls:
    - {to: kubernetesAPI}
  resources:
    - group: serving.knative.dev
      kind: Service
      plural: services
      purpose: tag resolution
      calls:
        - each: spec.template.spec.containers
          image: image
          unless: {image: "*@sha256:*|*.local/*"}
          symptom: failed to resolve image to digest
