apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: falcosidekick}
spec:
  description: Forwards Falco's alerts.
  upstream:
    - falcosecurity/falcosidekick outputs/client.go
    - falcosecurity/falcosidekick config.go
    - falcosecurity/charts charts/falcosidekick/values.yaml
  language: go
  client: go
  images: ["*/falcosidekick"]
  charts:
    - {name: falcosidekick, env: config.extraEnv}
  calls:
    - {url: "{$DATADOG_HOST|=https://api.datadoghq.com}", purpose: alerts, when: {$DATADOG_APIKEY: "?*"}}
    - {url: "{$TELEGRAM_HOST|=https://api.telegram.org}", purpose: alerts, when: {$TELEGRAM_TOKEN: "?*"}}
