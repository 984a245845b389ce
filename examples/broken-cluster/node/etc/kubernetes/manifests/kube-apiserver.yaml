apiVersion: v1
kind: Pod
metadata: {name: kube-apiserver, namespace: kube-system}
spec:
  hostNetwork: true
  containers:
    - name: kube-apiserver
      image: registry.k8s.io/kube-apiserver:v1.34.3
      command:
        - kube-apiserver
        - --advertise-address=10.20.0.11
        - --etcd-servers=https://127.0.0.1:2379
        - --kubelet-preferred-address-types=InternalIP
        - --oidc-issuer-url=https://login.idp.example
        - --service-cluster-ip-range=10.96.0.0/12
      env:
        - {name: HTTPS_PROXY, value: "http://proxy.corp.example:3128"}
        - {name: NO_PROXY, value: "10.0.0.0/8,.cluster.local"}
