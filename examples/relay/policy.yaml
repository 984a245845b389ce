# Only vCenter and its ESX hosts go through the proxy. Everything else goes direct.
apiVersion: outroute.dev/v1alpha1
kind: ProxyPolicy
metadata: {name: cluster}
spec:
  httpsProxy: http://proxy.corp.example:3128
  scopes:
    - name: cloud
      components: [cloud-provider]
      only: [auto:cloudAPI, .esx.corp.example]
