apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: external-secrets}
spec:
  description: Copies secrets from stores into the cluster.
  upstream:
    - external-secrets/external-secrets apis/externalsecrets/v1/secretstore_vault_types.go
    - external-secrets/external-secrets apis/externalsecrets/v1/secretstore_aws_types.go
    - external-secrets/external-secrets apis/externalsecrets/v1/secretstore_azurekv_types.go
    - external-secrets/external-secrets apis/externalsecrets/v1/secretstore_gcpsm_types.go
    - external-secrets/external-secrets apis/externalsecrets/v1/secretstore_webhook_types.go
    - external-secrets/external-secrets providers/v1/webhook/pkg/webhook/webhook.go
    - external-secrets/external-secrets deploy/charts/external-secrets/values.yaml
  language: go
  client: go
  images: ["*/external-secrets"]
  charts:
    - {name: external-secrets, env: extraEnv}
  calls:
    - {to: kubernetesAPI}
  resources:
    - group: external-secrets.io
      kind: SecretStore
      plural: secretstores
      purpose: secret store
      calls: &stores
        - each: spec.provider.*
          url: "{server|vaultUrl|connectHost|akeylessGWApiURL|hostAPI}"
          unless: &other {"@arguments": webhook|certcontroller}
        - each: spec.provider.aws
          when: {service: SecretsManager}
          url: "https://secretsmanager.{region}.amazonaws.com"
          unless: *other
        - each: spec.provider.aws
          when: {service: ParameterStore}
          url: "https://ssm.{region}.amazonaws.com"
          unless: *other
        - {each: spec.provider.azurekv, url: "https://login.microsoftonline.com", optional: true, unless: *other}
        - {each: spec.provider.gcpsm, url: "https://secretmanager.googleapis.com", unless: *other}
        - {each: spec.provider.gitlab, url: "{url|=https://gitlab.com}", unless: *other}
        - {each: spec.provider.webhook, url: "{url}", unless: {<<: *other, caBundle|caProvider: "*"}}
        - each: spec.provider.webhook
          url: "{url}"
          when: {caBundle|caProvider: "*"}
          unless: *other
          ownProxy: {ignoresVariables: true, advice: "Remove the store's CA, with which its transport has no proxy, and have the pod trust it."}
    - group: external-secrets.io
      kind: ClusterSecretStore
      plural: clustersecretstores
      purpose: secret store
      clusterScoped: true
      calls: *stores
