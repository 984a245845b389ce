apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: cluster-api-aws}
spec:
  description: Cluster API's provider for AWS.
  upstream:
    - kubernetes-sigs/cluster-api-provider-aws api/v1beta2/awscluster_types.go
    - kubernetes-sigs/cluster-api-provider-aws config/default/manager_image_patch.yaml
  language: go
  client: go
  images: ["*/cluster-api-aws-controller"]
  calls:
    - {to: kubernetesAPI}
  resources:
    - group: infrastructure.cluster.x-k8s.io
      kind: AWSCluster
      plural: awsclusters
      purpose: cloud API
      calls:
        - {url: "https://ec2.{spec.region}.amazonaws.com"}
        - {url: "https://elasticloadbalancing.{spec.region}.amazonaws.com"}
        - {url: "https://secretsmanager.{spec.region}.amazonaws.com", optional: true}
