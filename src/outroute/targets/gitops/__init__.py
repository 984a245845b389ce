"""For Flux and Argo CD, which render manifests themselves: chart values, kustomize patches and Components."""
