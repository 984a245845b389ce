apiVersion: batch/v1
kind: Job
metadata:
  name: {{ .Release.Name }}-build
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: build
          image: registry.corp.example/ci/build:1.4
