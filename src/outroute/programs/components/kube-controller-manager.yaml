apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: kube-controller-manager}
spec:
  description: Kubernetes' own controllers.
  upstream: [kubernetes/kubernetes]
  component: true
  client: go
  images: ["*/kube-controller-manager"]
  units: [kube-controller-manager]
  runsAs: static-pod
  groups: [control-plane]
  insideOnly: true
  inTreeCloudProvider: true
  calls:
    - {to: kubeconfig}
    - {to: localAPIServer, optional: true}
  hook: controller
