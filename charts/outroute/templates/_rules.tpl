{{- define "outroute.rules.cluster" -}}
- apiGroups: [outroute.dev]
  resources: [proxypolicies]
  verbs: [list, watch]
- apiGroups: [outroute.dev]
  resources: [proxypolicies/status]
  verbs: [update]
- apiGroups: [""]
  resources: [namespaces, nodes]
  verbs: [list, watch]
- apiGroups: [networking.k8s.io]
  resources: [servicecidrs]
  verbs: [list, watch]
# What the API server calls.
- apiGroups: [apiregistration.k8s.io]
  resources: [apiservices]
  verbs: [list, watch]
- apiGroups: [admissionregistration.k8s.io]
  resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
  verbs: [list, watch]
- apiGroups: [admissionregistration.k8s.io]
  resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
  resourceNames: [outroute]
  verbs: [create, patch]
{{- end }}

{{/* The proxy's login, the trusted CA, the certificate and the Lease. */}}
{{- define "outroute.rules.own" -}}
- apiGroups: [""]
  resources: [secrets]
  verbs: [list, watch, create]
- apiGroups: [""]
  resources: [secrets]
  resourceNames: [outroute-webhook-tls]
  verbs: [get, update]
- apiGroups: [""]
  resources: [configmaps]
  verbs: [list, watch]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [create]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [outroute]
  verbs: [get, update]
{{- end }}

{{/* The API's own addresses. Events about a cluster-scoped object also belong in "default". */}}
{{- define "outroute.rules.default" -}}
- apiGroups: [""]
  resources: [services]
  resourceNames: [kubernetes]
  verbs: [list, watch]
- apiGroups: [discovery.k8s.io]
  resources: [endpointslices]
  resourceNames: [kubernetes]
  verbs: [list, watch]
- apiGroups: [""]
  resources: [events]
  verbs: [create]
{{- end }}

{{/* kubeadm's configuration, and the flags in the control plane's pods. */}}
{{- define "outroute.rules.kube-system" -}}
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [kubeadm-config, kube-proxy]
  verbs: [list, watch]
- apiGroups: [""]
  resources: [pods]
  verbs: [list, watch]
{{- end }}

{{/* In each namespace that a policy may reach. */}}
{{- define "outroute.rules.reach" -}}
- apiGroups: [""]
  resources: [pods, services, limitranges]
  verbs: [list, watch]
- apiGroups: [""]
  resources: [secrets, configmaps]
  verbs: [get, list, watch, create, update, delete]
- apiGroups: [cluster.x-k8s.io]
  resources: [clusters]
  verbs: [list, watch]
- apiGroups: [controlplane.cluster.x-k8s.io]
  resources: [kubeadmcontrolplanes]
  verbs: [list, watch]
- apiGroups: [infrastructure.cluster.x-k8s.io]
  resources: [vsphereclusters, vcdclusters]
  verbs: [list, watch]
{{- if .Values.rbac.restarts }}
- apiGroups: [apps]
  resources: [deployments, daemonsets, statefulsets]
  verbs: [get, patch]
{{- end }}
{{- end }}
