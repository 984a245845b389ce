apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: kube-scheduler}
spec:
  description: The scheduler.
  upstream: [kubernetes/kubernetes]
  component: true
  client: go
  images: ["*/kube-scheduler"]
  units: [kube-scheduler]
  runsAs: static-pod
  groups: [control-plane]
  insideOnly: true
  calls:
    - {to: kubeconfig}
    - {to: localAPIServer, optional: true}
  files:
    - {flag: config, purpose: scheduler extender, urls: [extenders.*.urlPrefix]}
  hook: controller
