conda helm3 kubernetes-helm=3.15
conda helm4 kubernetes-helm=4.2.0
conda kustomize kustomize=5
