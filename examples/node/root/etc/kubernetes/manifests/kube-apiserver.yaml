# kubeadm copied the proxy from the shell that it ran in.
apiVersion: v1
kind: Pod
metadata:
  name: kube-apiserver
  namespace: kube-system
spec:
  containers:
  - command:
    - kube-apiserver
    - --advertise-address=10.20.0.11
    - --service-cluster-ip-range=10.96.0.0/12
    env:
    - name: HTTPS_PROXY
      value: http://old-proxy.corp.example:8080
    image: registry.k8s.io/kube-apiserver:v1.34.3
    name: kube-apiserver
  hostNetwork: true
