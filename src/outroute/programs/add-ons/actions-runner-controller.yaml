apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: actions-runner-controller}
spec:
  description: Makes GitHub Actions runners, in the older, community mode.
  upstream:
    - actions/actions-runner-controller apis/actions.summerwind.net/v1alpha1/runner_types.go
    - actions/actions-runner-controller charts/actions-runner-controller/values.yaml
  language: go
  client: go
  images: ["*/actions-runner-controller"]
  charts:
    - {name: actions-runner-controller, env: env, envForm: map}
  pods:
    - group: actions.summerwind.dev
      kind: RunnerDeployment
      plural: runnerdeployments
      program: actions-runner
      env: spec.template.spec.env
  calls:
    - {to: kubernetesAPI}
    - {url: "{$GITHUB_ENTERPRISE_URL|$GITHUB_URL|=https://api.github.com}", purpose: GitHub}
