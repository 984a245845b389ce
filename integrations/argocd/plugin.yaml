# An Argo CD config management plugin. An Application asks for it by name; docs/gitops.md shows how.
apiVersion: argoproj.io/v1alpha1
kind: ConfigManagementPlugin
metadata:
  name: outroute
spec:
  generate:
    command: [sh, /home/argocd/cmp-server/config/generate]
