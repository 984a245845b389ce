apiVersion: batch/v1
kind: CronJob
metadata:
  name: usage
  namespace: reports
spec:
  schedule: "0 3 * * *"
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: Never
          containers:
            - name: usage
              image: mirror.corp.example/reports/usage:2.1
