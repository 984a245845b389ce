apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: tekton-controller}
spec:
  description: Runs TaskRuns as pods, and reads the entrypoints of their images from registries.
  upstream:
    - tektoncd/pipeline config/controller.yaml
    - tektoncd/pipeline config/config-defaults.yaml
    - tektoncd/pipeline pkg/apis/pipeline/pod/template.go
    - tektoncd/pipeline pkg/pod/entrypoint_lookup_impl.go
  language: go
  client: go
  images: ["*/pipeline/controller", "*/pipeline/cmd/controller"]
  pods:
    - group: tekton.dev
      kind: TaskRun
      plural: taskruns
      advice: "Run `outroute operator`, or set `env` in `default-pod-template` of the ConfigMap config-defaults."
  calls:
    - {to: kubernetesAPI}
  resources:
    - group: tekton.dev
      kind: Task
      plural: tasks
      purpose: entrypoint lookups
      calls:
        - {each: spec.steps, image: image, unless: {command: "*", script: "*"}, optional: true}
