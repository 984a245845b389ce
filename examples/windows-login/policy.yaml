apiVersion: outroute.dev/v1alpha1
kind: ProxyPolicy
metadata: {name: cluster}
spec:
  httpProxy: http://proxy.corp.example:3128
  httpsProxy: http://proxy.corp.example:3128
  fallbackProxies: [http://proxy2.corp.example:3128]
  credentials: {scheme: ntlm, file: proxy-login}
  noProxy: [auto:loopback, .corp.example]
  scopes:
    - name: images
      components: [containerd]
      relay: true
      shareCredentialsWithNode: true
