apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: docker-dind}
spec:
  description: A Docker daemon beside a CI job. It pulls images itself, so it needs variables of its own.
  upstream: [docker-library/docker dockerd-entrypoint.sh]
  language: go
  client: go
  images: ["*/docker"]
  commands: [dind, dockerd, dind-daemon, docker-daemon, dockerd-entrypoint.sh]
  calls:
    - {url: "{--registry-mirror|=https://registry-1.docker.io}", purpose: image pulls of its jobs, optional: true}
