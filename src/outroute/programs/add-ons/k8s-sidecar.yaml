apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: k8s-sidecar}
spec:
  description: Copies labelled ConfigMaps into files. Its API client ignores the variables.
  upstream:
    - kiwigrid/k8s-sidecar pyproject.toml
    - kiwigrid/k8s-sidecar src/helpers.py
  language: python
  client: python-requests
  images: ["*/k8s-sidecar", "*/mirrored-kiwigrid-k8s-sidecar"]
  calls:
    - {url: "{$REQ_URL}", purpose: reloads}
