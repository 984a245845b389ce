apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: trivy-operator}
spec:
  description: Starts a scan job for each workload. The jobs take their proxy from its ConfigMap.
  upstream:
    - aquasecurity/trivy-operator pkg/plugins/trivy/config.go
    - aquasecurity/trivy-operator deploy/helm/templates/configmaps/trivy.yaml
    - aquasecurity/trivy-operator deploy/helm/templates/configmaps/trivy-operator-config.yaml
    - aquasecurity/trivy-operator deploy/static/trivy-operator.yaml
  language: go
  client: go
  images: ["*/trivy-operator"]
  charts:
    - name: trivy-operator
      env: extraEnv
      httpProxy: operator.httpProxy
      httpsProxy: operator.httpsProxy
      noProxy: operator.noProxy
  pods:
    - kind: scan
      advice: "Run `outroute operator`, or set the chart's `trivy.httpProxy`, `trivy.httpsProxy` and `trivy.noProxy`."
  calls:
    - {to: kubernetesAPI}
  resources:
    - group: ""
      kind: ConfigMap
      plural: configmaps
      purpose: scan jobs
      name: trivy-operator*
      calls:
        - {image: data.policies.bundle.oci.ref, purpose: checks bundle, optional: true}
        - image: data.trivy.dbRepository
          purpose: its scan jobs' database
          unless: {data.trivy.mode: ClientServer}
          symptom: failed to download vulnerability DB
          ownProxy: &jobs {http: data.trivy.httpProxy, https: data.trivy.httpsProxy, noProxy: data.trivy.noProxy, ignoresVariables: true}
        - url: "{data.trivy.serverURL}"
          purpose: its scan jobs' server
          when: {data.trivy.mode: ClientServer}
          ownProxy: *jobs
