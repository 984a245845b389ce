apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: crossplane}
spec:
  description: Fetches its packages itself, and calls functions by gRPC. Before 1.20 that goes by pod address.
  upstream:
    - crossplane/crossplane internal/controller/pkg/runtime/runtime.go
    - crossplane/crossplane go.mod
    - crossplane/crossplane cluster/charts/crossplane/templates/deployment.yaml
  language: go
  client: go
  images: ["*/crossplane", "*/universal-crossplane"]
  charts:
    - {name: crossplane, env: extraEnvVarsCrossplane, envForm: map}
  pods:
    - group: pkg.crossplane.io
      kind: Provider
      plural: providers
      clusterScoped: true
      advice: &advice "Run `outroute operator`, or set them in a DeploymentRuntimeConfig, on the container `package-runtime`."
    - {group: pkg.crossplane.io, kind: Function, plural: functions, clusterScoped: true, advice: *advice}
  calls:
    - {to: kubernetesAPI}
    - {image: --provider, purpose: "packages, fetched by the main container", harmless: true}
    - {image: --function, purpose: "packages, fetched by the main container", harmless: true}
    - {image: --configuration, purpose: "packages, fetched by the main container", harmless: true}
  resources:
    - group: pkg.crossplane.io
      kind: Provider
      plural: providers
      purpose: packages
      clusterScoped: true
      calls:
        - &package {image: spec.package, unless: {"@arguments": rbac|init}}
    - group: pkg.crossplane.io
      kind: Configuration
      plural: configurations
      purpose: packages
      clusterScoped: true
      calls: [*package]
    - group: pkg.crossplane.io
      kind: Function
      plural: functions
      purpose: packages
      clusterScoped: true
      calls:
        - *package
        - url: "https://{metadata.name}.{@namespace}:9443"
          versions: ">=1.20"
          purpose: functions
          unless: {"@arguments": rbac|init}
          symptom: &fails cannot run Function
        - to: pods
          port: 9443
          versions: <1.20
          purpose: functions
          unless: {"@arguments": rbac|init}
          symptom: *fails
