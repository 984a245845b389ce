apiVersion: v1
kind: ServiceAccount
metadata:
  name: outroute
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "outroute.labels" . | nindent 4 }}
{{ include "outroute.grant" (dict "root" . "name" "outroute" "rules" "outroute.rules.cluster") }}
{{ include "outroute.grant" (dict "root" . "name" "outroute" "rules" "outroute.rules.own" "namespace" .Release.Namespace) }}
{{- range list "default" "kube-system" }}
{{ include "outroute.grant" (dict "root" $ "name" "outroute-facts" "rules" (print "outroute.rules." .) "namespace" .) }}
{{- end }}
{{- range .Values.rbac.namespaces | default (list "") | uniq }}
{{ include "outroute.grant" (dict "root" $ "name" "outroute-reach" "rules" "outroute.rules.reach" "namespace" .) }}
{{- end }}
