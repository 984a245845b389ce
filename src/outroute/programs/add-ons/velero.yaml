apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: velero}
spec:
  description: Backs up a cluster. Its jobs get the variables of its first container.
  upstream:
    - vmware-tanzu/velero pkg/util/velero/velero.go
    - vmware-tanzu/helm-charts charts/velero/values.yaml
  language: go
  client: go
  images: ["*/velero"]
  charts:
    - {name: velero, env: configuration.extraEnvVars}
  calls:
    - {to: kubernetesAPI}
  resources:
    - group: velero.io
      kind: BackupStorageLocation
      plural: backupstoragelocations
      purpose: backup storage
      calls:
        - {url: "{spec.config.s3Url}", unless: &helper {"@arguments": "*install*|*crds*|*kubectl*"}}
        - url: "https://{spec.objectStorage.bucket}.s3.{spec.config.region}.amazonaws.com"
          when: {spec.provider: "*aws"}
          unless: {<<: *helper, spec.config.s3Url: "*"}
        - {url: "https://storage.googleapis.com", when: {spec.provider: "*gcp"}, unless: *helper}
        - url: "https://{spec.config.storageAccount}.blob.core.windows.net"
          when: {spec.provider: "*azure"}
          unless: *helper
