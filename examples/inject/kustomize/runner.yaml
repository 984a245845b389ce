apiVersion: apps/v1
kind: Deployment
metadata:
  name: runner
spec:
  selector:
    matchLabels: {app: runner}
  template:
    metadata:
      labels: {app: runner}
    spec:
      containers:
        - name: runner
          image: registry.corp.example/ci/runner:1.4
          env:
            - name: LOG_LEVEL  # Comments and order survive.
              value: info
