image:
  # No image is published. Build and push one as docs/operator.md says, and name it here.
  # It is also the image of the relay sidecars.
  repository: localhost/outroute
  tag: "" # Empty means the chart's appVersion.
  pullPolicy: IfNotPresent
imagePullSecrets: []

replicas: 2

rbac:
  # The only namespaces in which the operator may read pods and keep Secrets and ConfigMaps.
  # Empty means all of them. With a list it gets a Role in each, and no right to any other's Secrets.
  namespaces: []
  # Lets it restart Deployments, DaemonSets and StatefulSets, for scopes with `restartStale: true`.
  restarts: false

resources:
  requests: {cpu: 50m, memory: 128Mi}
  limits: {memory: 512Mi}

# Set user and group to null where the platform assigns them, as OpenShift does.
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  seccompProfile: {type: RuntimeDefault}

podAnnotations: {}
priorityClassName: ""
nodeSelector: {kubernetes.io/os: linux}
tolerations: []
