# A small cluster with three common faults. `node/` holds one node's files.
apiVersion: v1
kind: Service
metadata: {name: kubernetes, namespace: default}
spec: {clusterIP: 10.96.0.1}
---
apiVersion: v1
kind: Node
metadata: {name: worker-1}
status:
  addresses: [{type: InternalIP, address: 10.20.0.21}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: certs}
webhooks:
  - name: validate.certs.example
    clientConfig:
      service: {name: webhook, namespace: certs}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: dashboard, namespace: ops}
spec:
  template:
    spec:
      containers:
        - name: dashboard
          image: registry.k8s.io/example/dashboard:1.0
          command: [python, app.py]
          env:
            - {name: HTTPS_PROXY, value: "http://proxy.corp.example:3128"}
            - {name: NO_PROXY, value: "10.96.0.0/12,.svc"}
            - {name: STATUS_FEED, value: "https://api.github.com/meta"}
