apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: proxypolicies.outroute.dev
spec:
  group: outroute.dev
  scope: Cluster
  names:
    kind: ProxyPolicy
    listKind: ProxyPolicyList
    plural: proxypolicies
    singular: proxypolicy
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Ready
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].status
    - name: Reason
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].reason
    - name: Pending
      type: integer
      jsonPath: .status.counts.pending
    - name: Misrouted
      type: integer
      jsonPath: .status.counts.misrouted
    - name: Stale
      type: integer
      jsonPath: .status.counts.staleWorkloads
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    schema:
      openAPIV3Schema:
        type: object
        description: Who may use the HTTP proxy, and for which destinations.
        required:
        - spec
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            type: object
            properties:
              httpProxy:
                type: string
                description: The proxy for http URLs. No scheme means http://, and empty means unset.
              httpsProxy:
                type: string
                description: The proxy for https URLs. Never inherited from httpProxy.
              fallbackProxies:
                type: array
                description: Tried in order while the proxy cannot be reached, with the same credentials. They need the relay.
                items:
                  type: string
              noProxy:
                type: array
                description: 'Destinations that go direct: hosts, .domains, addresses, CIDRs and auto: entries.'
                items:
                  type: string
              credentials:
                type: object
                description: Where the proxy's credentials are kept.
                properties:
                  scheme:
                    type: string
                    description: How the proxy wants to be given them. `ntlm` and `kerberos` need the relay.
                    enum:
                    - basic
                    - ntlm
                    - kerberos
                  file:
                    type: string
                    description: A file that holds user:password, unescaped. Relative to the policy file.
                  secretRef:
                    type: object
                    description: A Secret with the keys `username` and `password`. For Kerberos, `keytab` may replace `password`.
                    required:
                    - name
                    properties:
                      namespace:
                        type: string
                      name:
                        type: string
                  principal:
                    type: string
                    description: Whose Kerberos keys the keytab holds, as name@REALM.
                  keytab:
                    type: string
                    description: A Kerberos keytab, in place of `file`. Relative to the policy file.
              trustedCA:
                type: object
                description: The certificate authority of a proxy that speaks or intercepts TLS.
                properties:
                  file:
                    type: string
                    description: A PEM file. Relative to the policy file.
                  configMapRef:
                    type: object
                    description: A ConfigMap key that holds PEM certificates.
                    required:
                    - name
                    properties:
                      namespace:
                        type: string
                      name:
                        type: string
                      key:
                        type: string
              cluster:
                type: object
                description: Facts about the cluster. They beat discovered ones.
                properties:
                  serviceCIDRs:
                    type: array
                    items:
                      type: string
                  podCIDRs:
                    type: array
                    items:
                      type: string
                  nodeCIDRs:
                    type: array
                    items:
                      type: string
                  controlPlaneEndpoint:
                    type: string
                  dnsDomain:
                    type: string
                  cloudAPI:
                    type: array
                    items:
                      type: string
                  directEgress:
                    type: string
                    enum:
                    - none
                    - allowed
                    description: Whether nodes can reach the outside without the proxy.
              expect:
                type: array
                items:
                  type: object
                  description: Corrects which way calls to a destination ought to go. It changes no setting.
                  required:
                  - destination
                  - route
                  properties:
                    destination:
                      type: string
                    route:
                      type: string
                      enum:
                      - direct
                      - proxy
              scopes:
                type: array
                items:
                  type: object
                  description: Who may use the proxy. One that names a proxy inherits no other proxy, and no credentials.
                  required:
                  - name
                  properties:
                    httpProxy:
                      type: string
                      description: The proxy for http URLs. No scheme means http://, and empty means unset.
                    httpsProxy:
                      type: string
                      description: The proxy for https URLs. Never inherited from httpProxy.
                    fallbackProxies:
                      type: array
                      description: Tried in order while the proxy cannot be reached, with the same credentials. They need the relay.
                      items:
                        type: string
                    noProxy:
                      type: array
                      description: 'Destinations that go direct: hosts, .domains, addresses, CIDRs and auto: entries.'
                      items:
                        type: string
                    credentials:
                      type: object
                      description: Where the proxy's credentials are kept.
                      properties:
                        scheme:
                          type: string
                          description: How the proxy wants to be given them. `ntlm` and `kerberos` need the relay.
                          enum:
                          - basic
                          - ntlm
                          - kerberos
                        file:
                          type: string
                          description: A file that holds user:password, unescaped. Relative to the policy file.
                        secretRef:
                          type: object
                          description: A Secret with the keys `username` and `password`. For Kerberos, `keytab` may replace `password`.
                          required:
                          - name
                          properties:
                            namespace:
                              type: string
                            name:
                              type: string
                        principal:
                          type: string
                          description: Whose Kerberos keys the keytab holds, as name@REALM.
                        keytab:
                          type: string
                          description: A Kerberos keytab, in place of `file`. Relative to the policy file.
                    name:
                      type: string
                    components:
                      type: array
                      items:
                        type: string
                        enum:
                        - apt
                        - aws-ccm
                        - aws-csi
                        - azure-ccm
                        - azure-csi
                        - bootstrap
                        - containerd
                        - coredns
                        - crio
                        - dnf
                        - dns-controller
                        - docker
                        - etcd
                        - k0s
                        - k3s
                        - kapp-controller
                        - kops-controller
                        - kube-apiserver
                        - kube-controller-manager
                        - kube-proxy
                        - kube-scheduler
                        - kubeadm
                        - kubelet
                        - microk8s
                        - openstack-ccm
                        - openstack-csi
                        - protokube
                        - rke2
                        - shell
                        - systemd
                        - vsphere-ccm
                        - vsphere-csi
                        - cloud-provider
                        - control-plane
                        - kube-dns
                    workloads:
                      type: object
                      description: The pods in a scope.
                      properties:
                        namespaces:
                          type: array
                          description: Left out, every namespace.
                          items:
                            type: string
                        selector:
                          type: object
                          description: A Kubernetes label selector, applied to the pod's labels.
                          properties:
                            matchLabels:
                              type: object
                              additionalProperties:
                                type: string
                            matchExpressions:
                              type: array
                              items:
                                type: object
                                required:
                                - key
                                - operator
                                properties:
                                  key:
                                    type: string
                                  operator:
                                    type: string
                                    enum:
                                    - In
                                    - NotIn
                                    - Exists
                                    - DoesNotExist
                                  values:
                                    type: array
                                    items:
                                      type: string
                    only:
                      type: array
                      description: Send just these destinations through the proxy, and all else direct. Uses the relay.
                      items:
                        type: string
                    client:
                      type: string
                      enum:
                      - go
                      - curl-7.85
                      - curl-7.88
                      - curl-8
                      - wget
                      - apt
                      - node
                      - node-http
                      - java
                      - ruby
                      - python-urllib
                      - python-requests
                      - python-httpx
                      - python-aiohttp
                      - python-botocore
                      - dnf
                      - grpc-go
                      - grpc-go-1.70
                      - grpc-core
                      - fluent-bit
                      - dotnet
                      - reqwest
                      - vector
                      - keycloak
                      - keycloak-26.7
                      - fabric8
                      - default
                      - curl
                      description: The HTTP client of the scope's pods and shells. Left out, one spelling that suits most.
                    relay:
                      type: boolean
                      description: 'Use the relay without `only`: exact matching in any client, and no password in the component.'
                    relayPort:
                      type: integer
                      minimum: 1024
                      maximum: 65535
                      description: The relay's loopback port. Left out, a stable one is derived from the scope's name.
                    shareCredentialsWithNode:
                      type: boolean
                      description: Accept that any process on the node can use the relay's credentials.
                    restartStale:
                      type: boolean
                      description: Let the operator restart the scope's workloads when they run with stale settings.
              operator:
                type: object
                description: What the operator may do. The other commands ignore it.
                properties:
                  reportOnly:
                    type: boolean
                    description: Change no pod and no object, and only report what would change.
                  componentNamespaces:
                    type: array
                    description: Where a pod that looks like a component is trusted with the credentials, and as a source of facts.
                    items:
                      type: string
                  clusterAPINamespaces:
                    type: array
                    description: The namespaces whose Cluster API Clusters may name this policy, and so get its credentials.
                    items:
                      type: string
                  exemptNamespaces:
                    type: array
                    description: The webhook is not called for their pods, whatever the scopes say.
                    items:
                      type: string
                  failClosedNamespaces:
                    type: array
                    description: Their pods are refused if the operator does not answer, or cannot give them their settings.
                    items:
                      type: string
                  injectedPods:
                    type: string
                    description: For a pod in a scope that has other settings from `outroute inject`. Either way there is a warning.
                    enum:
                    - override
                    - keep
          status:
            type: object
            description: Written by the operator. Long lists are cut; `counts` has their whole lengths.
            properties:
              observedGeneration:
                type: integer
              conditions:
                type: array
                description: Ready, FactsKnown, RoutesCorrect and WorkloadsCurrent.
                items:
                  type: object
                  properties:
                    type:
                      type: string
                    status:
                      type: string
                    reason:
                      type: string
                    message:
                      type: string
                    lastTransitionTime:
                      type: string
                      format: date-time
                    observedGeneration:
                      type: integer
                  required:
                  - type
                  - status
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys:
                - type
              counts:
                type: object
                description: The length of each list.
                properties:
                  pending:
                    type: integer
                  misrouted:
                    type: integer
                  findings:
                    type: integer
                  staleWorkloads:
                    type: integer
                  clusters:
                    type: integer
              scopes:
                type: array
                description: The scopes in force.
                items:
                  type: object
                  properties:
                    name:
                      type: string
                    noProxy:
                      type: array
                      description: The effective bypass list, and where each entry came from.
                      items:
                        type: object
                        properties:
                          entry:
                            type: string
                          from:
                            type: string
                          origin:
                            type: string
                    only:
                      type: array
                      description: What alone goes through the proxy.
                      items:
                        type: object
                        properties:
                          entry:
                            type: string
                          from:
                            type: string
                          origin:
                            type: string
                    omittedEntries:
                      type: integer
              pending:
                type: array
                description: 'The auto: entries whose facts are unknown, and the field that would settle each.'
                items:
                  type: object
                  properties:
                    entry:
                      type: string
                    scope:
                      type: string
                    field:
                      type: string
                    boundLater:
                      type: boolean
              misrouted:
                type: array
                description: The calls that go the wrong way.
                items:
                  type: object
                  properties:
                    component:
                      type: string
                    destination:
                      type: string
                    purpose:
                      type: string
                    expected:
                      type: string
                    route:
                      type: string
                    reason:
                      type: string
                    severity:
                      type: string
              findings:
                type: array
                description: Errors and warnings, with their fixes.
                items:
                  type: object
                  properties:
                    rule:
                      type: string
                    severity:
                      type: string
                    component:
                      type: string
                    message:
                      type: string
                    fix:
                      type: string
              staleWorkloads:
                type: array
                description: The workloads whose pods would get other settings if they were made now.
                items:
                  type: object
                  properties:
                    namespace:
                      type: string
                    kind:
                      type: string
                    name:
                      type: string
                    scope:
                      type: string
                    reason:
                      type: string
              clusters:
                type: array
                description: The Cluster API Clusters that name this policy.
                items:
                  type: object
                  properties:
                    namespace:
                      type: string
                    name:
                      type: string
                    state:
                      type: string
                    message:
                      type: string
              lastGood:
                type: object
                description: The newest spec without an error. It stays in force while a later one has any.
                properties:
                  generation:
                    type: integer
                  spec:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
