apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: olm}
spec:
  description: The Operator Lifecycle Manager, which reads each catalog's pod by gRPC.
  upstream:
    - operator-framework/operator-lifecycle-manager pkg/controller/registry/grpc/source.go
    - operator-framework/operator-lifecycle-manager pkg/lib/proxy/envvar.go
  language: go
  client: go
  images: ["*/operator-framework/olm"]
  pods:
    - group: operators.coreos.com
      kind: Subscription
      plural: subscriptions
      advice: "Run `outroute operator`, or set its `spec.config.env`."
  calls:
    - {to: kubernetesAPI}
  resources:
    - group: operators.coreos.com
      kind: CatalogSource
      plural: catalogsources
      purpose: catalog
      calls:
        - url: "https://{metadata.name}.{metadata.namespace}.svc:50051"
          when: {spec.image: "*", "@arguments": "*catalog|*package-server"}
          client: grpc-go
          symptom: TRANSIENT_FAILURE
          unlessVariable: [GRPC_PROXY]
