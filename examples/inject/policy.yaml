# Build jobs in `ci` may use the proxy. Their calls to the Kubernetes API stay inside the cluster.
apiVersion: outroute.dev/v1alpha1
kind: ProxyPolicy
metadata:
  name: cluster
spec:
  httpProxy: http://proxy.corp.example:3128
  httpsProxy: http://proxy.corp.example:3128
  noProxy: [auto:kubernetesAPI, auto:clusterDNS, .corp.example]
  scopes:
    - name: builds
      workloads:
        namespaces: [ci]
      client: go
