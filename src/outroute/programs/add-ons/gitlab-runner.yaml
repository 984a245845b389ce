apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: gitlab-runner}
spec:
  description: Polls GitLab for jobs, and runs each as a pod.
  upstream:
    - gitlabhq/gitlab-runner network/client.go
    - gitlabhq/gitlab-runner docs/configuration/proxy.md
  language: go
  client: go
  images: ["*/gitlab-runner"]
  charts:
    - {name: gitlab-runner, env: envVars}
  pods:
    - {kind: job, advice: "Run `outroute operator`, or set `environment` under `[[runners]]` in its configuration."}
  calls:
    - {to: kubernetesAPI}
    - {url: "{$CI_SERVER_URL|runners.url}", purpose: GitLab, symptom: the runner never registers}
