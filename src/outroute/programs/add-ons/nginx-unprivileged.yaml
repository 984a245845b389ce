apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: nginx-unprivileged}
spec:
  description: A web server that reads no proxy variable and does not call the API.
  upstream: [nginx/docker-nginx-unprivileged]
  language: c
  images: ["*/nginx-unprivileged"]
