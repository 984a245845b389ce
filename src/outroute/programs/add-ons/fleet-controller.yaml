apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: fleet-controller}
spec:
  description: Fleet's controllers, which poll repositories and start the jobs that clone them.
  upstream:
    - rancher/fleet charts/fleet/templates/deployment.yaml
    - rancher/fleet charts/fleet/templates/deployment_gitjob.yaml
    - rancher/fleet pkg/apis/fleet.cattle.io/v1alpha1/cluster_types.go
  language: go
  client: go
  images: ["*/rancher/fleet"]
  charts:
    - {name: fleet, httpProxy: proxy, httpsProxy: proxy, noProxy: noProxy}
  calls:
    - {to: kubernetesAPI}
  resources:
    - group: fleet.cattle.io
      kind: GitRepo
      plural: gitrepos
      purpose: polling
      calls:
        - {url: "{spec.repo}", when: {spec.repo: "http*", "@arguments": gitjob}}
    - group: fleet.cattle.io
      kind: Cluster
      plural: clusters
      purpose: managed cluster
      calls:
        - each: "secret:spec.kubeConfigSecret"
          url: "{value.clusters.cluster.server}"
          unless: {"@arguments": gitjob|helmops|cleanup}
