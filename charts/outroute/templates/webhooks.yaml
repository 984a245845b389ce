{{- /* The operator fills these in. They belong to the release so that uninstalling it removes them. */}}
{{- range list "Mutating" "Validating" }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: {{ . }}WebhookConfiguration
metadata:
  name: outroute
  labels: {{- include "outroute.labels" $ | nindent 4 }}
{{- end }}
---
apiVersion: v1
kind: Service
metadata:
  name: outroute
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "outroute.labels" . | nindent 4 }}
spec:
  selector: {app.kubernetes.io/name: outroute}
  ports:
    - {name: webhook, port: 443, targetPort: webhook}
    - {name: metrics, port: 8080, targetPort: metrics}
