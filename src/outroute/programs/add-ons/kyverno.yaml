apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: kyverno}
spec:
  description: Enforces policies. A service call with its own CA ignores the variables.
  upstream:
    - kyverno/kyverno pkg/engine/apicall/executor.go
    - kyverno/kyverno pkg/engine/internal/imageverifier.go
    - kyverno/kyverno charts/kyverno/values.yaml
  language: go
  client: go
  images: ["*/kyverno", "*/kyvernopre", "*/kyverno/background-controller", "*/kyverno/reports-controller", "*/kyverno/cleanup-controller"]
  charts:
    - {name: kyverno, env: global.extraEnvVars}
  calls:
    - {to: kubernetesAPI}
  resources:
    - group: kyverno.io
      kind: ClusterPolicy
      plural: clusterpolicies
      purpose: policy
      clusterScoped: true
      calls: &rules
        - each: spec.rules.context.apiCall.service
          url: "{url}"
          when: &main {"@image": "*/kyverno:*"}
          unless: {caBundle: "*"}
          optional: true
        - each: spec.rules.context.apiCall.service
          url: "{url}"
          when: {<<: *main, caBundle: "*"}
          optional: true
          ownProxy: {ignoresVariables: true, advice: "Remove `caBundle`, with which its transport has no proxy."}
        - image: spec.rules.verifyImages.imageReferences
          only: "*.*/*"
          when: *main
          purpose: image signatures
          optional: true
        - each: spec.rules.verifyImages.attestors.entries.keyless
          url: "{rekor.url|=https://rekor.sigstore.dev}"
          when: *main
          purpose: image signatures
        - each: spec.rules.verifyImages.attestors.entries.keyless
          url: "https://tuf-repo-cdn.sigstore.dev"
          when: *main
          purpose: image signatures
          optional: true
    - group: kyverno.io
      kind: Policy
      plural: policies
      purpose: policy
      calls: *rules
