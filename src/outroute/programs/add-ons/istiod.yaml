apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: istiod}
spec:
  description: Istio's control plane, which fetches the keys that RequestAuthentications name.
  upstream:
    - istio/istio pilot/pkg/model/jwks_resolver.go
    - istio/istio manifests/charts/istio-control/istio-discovery/values.yaml
  language: go
  client: go
  images: ["*/pilot"]
  charts:
    - {name: istiod, env: env, envForm: map, otherEnv: [pilot.env]}
  calls:
    - {to: kubernetesAPI}
  resources:
    - group: security.istio.io
      kind: RequestAuthentication
      plural: requestauthentications
      purpose: token keys
      calls:
        - each: spec.jwtRules
          url: "{jwksUri|issuer}"
          only: "http*"
          unless: {jwks: "*"}
          symptom: Jwks doesn't have key to match kid
