apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: alertmanager}
spec:
  description: Sends alerts. A receiver ignores the variables until its `http_config` says otherwise.
  upstream:
    - prometheus/alertmanager config/config.go
    - prometheus/alertmanager config/notifiers.go
    - prometheus/common config/http_config.go
    - prometheus-operator/prometheus-operator pkg/apis/monitoring/v1alpha1/alertmanager_config_types.go
    - prometheus-community/helm-charts charts/alertmanager/values.yaml
  language: go
  client: go
  images: ["*/alertmanager", "*/mirrored-prometheus-alertmanager"]
  charts:
    - {name: alertmanager, env: extraEnv}
    - {name: prometheus, env: alertmanager.extraEnv}
  ownProxy: {ignoresVariables: true}
  calls:
    - each: receivers.slack_configs
      url: "{api_url|/global.slack_api_url|=https://hooks.slack.com}"
      <<: &receiver
        purpose: alerts
        symptom: Notify for alerts failed
        ownProxy:
          within: http_config|/global.http_config
          optIn: proxy_from_environment
          url: proxy_url
          noProxy: no_proxy
          advice: >-
            Give it the proxy variables, and set `proxy_from_environment: true` (from 0.26) or `proxy_url` in the
            receiver's `http_config`. That of `global` counts only for receivers without their own.
    - <<: *receiver
      each: receivers.pagerduty_configs
      url: "{url|/global.pagerduty_url|=https://events.pagerduty.com}"
    - <<: *receiver
      each: receivers.opsgenie_configs
      url: "{api_url|/global.opsgenie_api_url|=https://api.opsgenie.com}"
    - <<: *receiver
      each: receivers.telegram_configs
      url: "{api_url|/global.telegram_api_url|=https://api.telegram.org}"
    - <<: *receiver
      each: receivers.victorops_configs
      url: "{api_url|/global.victorops_api_url|=https://alert.victorops.com}"
    - <<: *receiver
      each: receivers.wechat_configs
      url: "{api_url|/global.wechat_api_url|=https://qyapi.weixin.qq.com}"
    - {<<: *receiver, each: receivers.webex_configs, url: "{api_url|/global.webex_api_url|=https://webexapis.com}"}
    - {<<: *receiver, each: receivers.jira_configs, url: "{api_url|/global.jira_api_url}"}
    - {<<: *receiver, each: receivers.pushover_configs, url: "https://api.pushover.net"}
    - {<<: *receiver, each: receivers.webhook_configs, url: "{url}"}
    - {<<: *receiver, each: receivers.*_configs, url: "{webhook_url}"}
  resources:
    - group: monitoring.coreos.com
      kind: AlertmanagerConfig
      plural: alertmanagerconfigs
      purpose: alerts
      calls:
        - each: spec.receivers.slackConfigs
          url: https://hooks.slack.com
          <<: &field
            optional: true
            symptom: Notify for alerts failed
            unless: {"@files": "*proxy_url*|*proxy_from_environment*"}
            ownProxy: {optIn: httpConfig.proxyFromEnvironment, url: httpConfig.proxyUrl|httpConfig.proxyURL, noProxy: httpConfig.noProxy}
        - {<<: *field, each: spec.receivers.pagerdutyConfigs, url: "{url|=https://events.pagerduty.com}"}
        - {<<: *field, each: spec.receivers.opsgenieConfigs, url: "{apiURL|=https://api.opsgenie.com}"}
        - {<<: *field, each: spec.receivers.telegramConfigs, url: "{apiURL|=https://api.telegram.org}"}
        - {<<: *field, each: spec.receivers.webhookConfigs, url: "{url}"}
