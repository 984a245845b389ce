apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: kube-apiserver}
spec:
  description: The API server. It calls webhooks, aggregated APIs, kubelets, pods and etcd.
  upstream: [kubernetes/kubernetes]
  component: true
  client: go
  images: ["*/kube-apiserver"]
  units: [kube-apiserver]
  runsAs: static-pod
  groups: [control-plane]
  insideOnly: true
  inTreeCloudProvider: true
  files:
    - {flag: authentication-token-webhook-config-file, purpose: authentication webhook}
    - {flag: authorization-webhook-config-file, purpose: authorization webhook}
    - {flag: audit-webhook-config-file, purpose: audit webhook}
    - {flag: authentication-config, purpose: OIDC issuer, urls: [jwt.*.issuer.discoveryURL, jwt.*.issuer.url]}
    - flag: authorization-config
      purpose: authorization webhook
      urls: [authorizers.*.webhook.connectionInfo.kubeConfigFile]
    - flag: admission-control-config-file
      purpose: image policy webhook
      urls: [plugins.*.configuration.imagePolicy.kubeConfigFile]
  hook: kube_apiserver
