apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: velero}
spec:
  description: Backs up a cluster.
  upstream: [vmware-tanzu/velero]
  client: go
  images: ["*/velero"]
  calls:
    - {to: kubernetesAPI}
  resources:
    - group: velero.io
      kind: BackupStorageLocation
      plural: backupstoragelocations
      purpose: backup storage
      urls: [spec.config.s3Url]
  charts:
    - {name: velero, env: configuration.extraEnvVars}
