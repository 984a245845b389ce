apiVersion: outroute.dev/v1alpha1
kind: ProxyPolicy
metadata: {name: cluster}
spec:
  httpsProxy: http://proxy.corp.example:3128
  scopes:
    - name: cloud
      components: [cloud-provider]
      only: [auto:cloudAPI]  # vCenter goes through the proxy, and all else goes direct.
