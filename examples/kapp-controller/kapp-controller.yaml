# kapp-controller with a proxy, cut down to what matters here. Before 0.38 it also calls the API with these settings.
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
      serviceAccountName: kapp-controller
      containers:
        - name: kapp-controller
          image: registry.corp.example/kapp-controller:v0.37.0
---
apiVersion: v1
kind: Secret
metadata:
  name: kapp-controller-config
  namespace: kapp-controller
stringData:
  httpsProxy: http://proxy.corp.example:3128
  noProxy: kubernetes.default.svc,.corp.example
  dangerousSkipTLSVerify: lab-registry.corp.example
