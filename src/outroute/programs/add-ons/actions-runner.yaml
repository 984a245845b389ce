apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: actions-runner}
spec:
  description: Runs GitHub Actions jobs.
  upstream:
    - actions/runner src/Runner.Sdk/RunnerWebProxy.cs
    - actions/actions-runner-controller apis/actions.summerwind.net/v1alpha1/runner_types.go
  language: c#
  images: ["*/actions-runner", "*/actions-runner-dind"]
  calls:
    - {url: "{$GITHUB_URL|=https://github.com}", purpose: GitHub, optional: true}
  resources:
    - group: actions.summerwind.dev
      kind: RunnerDeployment
      plural: runnerdeployments
      purpose: image pulls by the Docker daemon beside it
      calls:
        - each: spec.template.spec
          url: https://registry-1.docker.io
          optional: true
          symptom: docker pull fails in jobs
          unless: {dockerEnv.name: https_proxy, dockerEnabled: "false", dockerdWithinRunnerContainer: "true", dockerRegistryMirror: "*"}
          ownProxy: {ignoresVariables: true, advice: Give the daemon the variables in `dockerEnv`.}
