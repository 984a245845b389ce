apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: actions-runner}
spec:
  description: Runs GitHub Actions jobs.
  upstream:
    - actions/runner src/Runner.Sdk/RunnerWebProxy.cs
  language: c#
  images: ["*/actions-runner", "*/actions-runner-dind"]
  calls:
    - {url: "{$GITHUB_URL|=https://github.com}", purpose: GitHub, optional: true}
