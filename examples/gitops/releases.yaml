apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: cert-manager, namespace: platform}
spec:
  interval: 1h
  chart:
    spec:
      chart: cert-manager
      sourceRef: {kind: HelmRepository, name: jetstack}
  values:
    crds: {enabled: true}  # The chart installs them.
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: velero, namespace: argocd}
spec:
  project: default
  destination: {name: in-cluster, namespace: platform}
  source:
    repoURL: https://vmware-tanzu.github.io/helm-charts
    chart: velero
    targetRevision: 8.0.0
