apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: vault-injector}
spec:
  description: Adds Vault's agent to pods.
  upstream:
    - hashicorp/vault-k8s agent-inject/agent/container_env.go
    - hashicorp/vault-k8s agent-inject/agent/annotations.go
    - hashicorp/vault-k8s subcommand/injector/flags.go
    - hashicorp/vault-helm templates/injector-deployment.yaml
  language: go
  client: go
  images: ["*/vault-k8s"]
  charts:
    - {name: vault, env: injector.extraEnvironmentVars, envForm: map}
  pods:
    - kind: workload with its agent
      advice: "Set AGENT_INJECT_PROXY_ADDRESS on it, or the annotation `vault.hashicorp.com/proxy-address`."
  calls:
    - {to: kubernetesAPI}
    - url: "{$AGENT_INJECT_VAULT_ADDR}"
      purpose: its agents' calls to Vault
      optional: true
      ownProxy: {https: $AGENT_INJECT_PROXY_ADDRESS|--proxy-address, ignoresVariables: true}
