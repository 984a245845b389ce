conda helm4 kubernetes-helm=4.2.0
