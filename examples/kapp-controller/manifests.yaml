# A cut-down installation whose bypass list names the API, while the controller dials it by address.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: kapp-controller
  namespace: kapp-controller
spec:
  selector:
    matchLabels: {app: kapp-controller}
  template:
    metadata:
      labels: {app: kapp-controller}
    spec:
      containers:
        - name: kapp-controller
          image: registry.corp.example/carvel/kapp-controller:v0.34.0
---
apiVersion: v1
kind: Secret
metadata:
  name: kapp-controller-config
  namespace: kapp-controller
stringData:
  httpsProxy: http://proxy.corp.example:3128
  noProxy: localhost,kubernetes.default.svc,.corp.example
  dangerousSkipTLSVerify: git.lab.corp.example
