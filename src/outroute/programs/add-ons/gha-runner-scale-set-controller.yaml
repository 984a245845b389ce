apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: gha-runner-scale-set-controller}
spec:
  description: Makes GitHub Actions runners and their listeners. A scale set's own proxy serves all three.
  upstream:
    - actions/actions-runner-controller apis/actions.github.com/v1alpha1/autoscalingrunnerset_types.go
    - actions/actions-runner-controller charts/gha-runner-scale-set-controller/values.yaml
    - actions/actions-runner-controller charts/gha-runner-scale-set/templates/autoscalingrunnerset.yaml
  language: go
  client: go
  images: ["*/gha-runner-scale-set-controller"]
  charts:
    - {name: gha-runner-scale-set-controller, env: env}
    - name: gha-runner-scale-set
      httpProxy: proxy.http.url
      httpsProxy: proxy.https.url
      noProxy: proxy.noProxy
      noProxyIsList: true
  pods:
    - group: actions.github.com
      kind: AutoscalingRunnerSet
      plural: autoscalingrunnersets
      advice: "Run `outroute operator`, or set its `spec.proxy`."
  calls:
    - {to: kubernetesAPI}
  resources:
    - group: actions.github.com
      kind: AutoscalingRunnerSet
      plural: autoscalingrunnersets
      purpose: GitHub
      calls:
        - url: "https://api.github.com"
          when: {spec.githubConfigUrl: "https://github.com/*"}
          ownProxy: &own {http: spec.proxy.http.url, https: spec.proxy.https.url, noProxy: spec.proxy.noProxy}
        - {url: "{spec.githubConfigUrl}", unless: {spec.githubConfigUrl: "https://github.com/*"}, ownProxy: *own}
        - to: kubernetesAPI
          purpose: its listener's calls to the API
          when: {spec.proxy.https.url: "*"}
          ownProxy: {http: spec.proxy.http.url, https: spec.proxy.https.url, noProxy: spec.proxy.noProxy, ignoresVariables: true}
