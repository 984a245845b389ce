apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: cdi-operator}
spec:
  description: Runs KubeVirt's importer, whose pods take their proxy from the CDI object.
  upstream:
    - kubevirt/containerized-data-importer staging/src/kubevirt.io/containerized-data-importer-api/pkg/apis/core/v1beta1/types.go
    - kubevirt/containerized-data-importer pkg/common/common.go
  language: go
  client: go
  images: ["*/cdi-operator", "*/cdi-controller"]
  pods:
    - group: cdi.kubevirt.io
      kind: DataVolume
      plural: datavolumes
      advice: "Run `outroute operator`, or set `spec.config.importProxy` of the CDI object."
  calls:
    - {to: kubernetesAPI}
  resources:
    - group: cdi.kubevirt.io
      kind: CDI
      plural: cdis
      purpose: imports
      clusterScoped: true
    - group: cdi.kubevirt.io
      kind: DataVolume
      plural: datavolumes
      purpose: its importer's downloads
      calls:
        - url: "{spec.source.http.url|spec.source.registry.url}"
          unless: {spec.source.registry.pullMethod: node}
          ownProxy:
            within: kind:CDI
            http: spec.config.importProxy.HTTPProxy
            https: spec.config.importProxy.HTTPSProxy
            noProxy: spec.config.importProxy.noProxy
            ignoresVariables: true
