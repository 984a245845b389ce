{{- if has .Release.Namespace (list "default" "kube-system") }}
{{- fail "outroute skips the pods of its own namespace and reads all its Secrets, so give it one: --namespace outroute-system --create-namespace" }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: outroute
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "outroute.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {app.kubernetes.io/name: outroute}
  template:
    metadata:
      labels: {{- include "outroute.labels" . | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: outroute
      securityContext: {{- toYaml .Values.podSecurityContext | nindent 8 }}
      {{- range $field := list "imagePullSecrets" "priorityClassName" "nodeSelector" "tolerations" }}
      {{- with get $.Values $field }}
      {{ $field }}: {{ toJson . }}
      {{- end }}
      {{- end }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: outroute}
      containers:
        - name: operator
          image: {{ include "outroute.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - operator
            - {{ print "--namespace=" .Release.Namespace | quote }}
            - {{ print "--image=" (include "outroute.image" .) | quote }}
            - --metrics-listen=:8080
            {{- range .Values.rbac.namespaces }}
            - {{ print "--reach=" . | quote }}
            {{- end }}
          ports:
            - {name: webhook, containerPort: 9443}
            - {name: metrics, containerPort: 8080}
          startupProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 2
            timeoutSeconds: 5
          resources: {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        # The TLS library reads its key from a file, which must never reach a disk.
        - name: tmp
          emptyDir: {medium: Memory, sizeLimit: 8Mi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: outroute
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "outroute.labels" . | nindent 4 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: outroute}
