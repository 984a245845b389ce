# kapp-controller fetches from the internet through the proxy, and calls the Kubernetes API directly.
apiVersion: outroute.dev/v1alpha1
kind: ProxyPolicy
metadata:
  name: cluster
spec:
  httpsProxy: http://proxy.corp.example:3128
  noProxy: [auto:kubernetesAPI, .corp.example]
  scopes:
    - name: packages
      components: [kapp-controller]
