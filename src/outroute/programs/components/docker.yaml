apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: docker}
spec:
  description: Docker Engine. Its flags and daemon.json beat its variables.
  upstream: [moby/moby]
  component: true
  client: go
  units: [docker]
  installedIf: [/etc/docker/daemon.json, /etc/init.d/docker, /usr/bin/dockerd, /usr/local/bin/dockerd]
  runtime: docker
  writer: docker
  calls:
    - {url: "https://registry.k8s.io", purpose: image pulls, symptom: ImagePullBackOff, example: true}
  hook: docker
