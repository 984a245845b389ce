apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: renovate}
spec:
  description: Opens pull requests for new versions. It sets up Node's proxy agent itself.
  upstream:
    - renovatebot/helm-charts charts/renovate/values.yaml
  language: typescript
  images: ["*/renovate"]
  charts:
    - {name: renovate, env: env, envForm: map}
  calls:
    - {url: "{$RENOVATE_ENDPOINT|endpoint}", purpose: code host}
    - {url: "https://api.github.com", purpose: release notes, optional: true}
