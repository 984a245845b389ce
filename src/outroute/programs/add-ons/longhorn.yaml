apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: longhorn}
spec:
  description: Block storage. It reaches its peers by pod address, and backups take their proxy from the target's Secret.
  upstream:
    - longhorn/longhorn-manager engineapi/types.go
    - longhorn/longhorn-manager engineapi/backups.go
    - longhorn/longhorn-manager types/setting.go
    - longhorn/longhorn-manager types/types.go
    - longhorn/charts charts/longhorn/values.yaml
  language: go
  client: go
  images: ["*/longhorn-manager", "*/longhorn-instance-manager"]
  hook: longhorn
  pods:
    - group: longhorn.io
      kind: BackupTarget
      plural: backuptargets
      advice: "Set HTTP_PROXY, HTTPS_PROXY and NO_PROXY in the Secret that holds its credentials."
  calls:
    - {to: kubernetesAPI}
    - to: pods
      port: 8500
      purpose: instance managers
      symptom: "volumes do not attach, and replicas fault"
      ifArgument: [daemon, instance-manager]
    - url: "https://longhorn-upgrade-responder.rancher.io"
      purpose: update checks
      harmless: true
      ifArgument: [daemon]
