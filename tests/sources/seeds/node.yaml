# A node's files, one of each syntax, for the fuzzer to damage.
/etc/hostname: "cp1\n"
/etc/environment: "http_proxy=\"http://proxy.corp.example:3128\"\nexport no_proxy='localhost,.svc'\n"
/etc/profile.d/proxy.sh: "export HTTPS_PROXY=http://proxy.corp.example:3128 NO_PROXY=\"$no_proxy,${A:-b}\"\n"
/etc/systemd/system.conf.d/proxy.conf: "[Manager]\nDefaultEnvironment=\"HTTP_PROXY=http://proxy.corp.example:3128\"\n"
/usr/lib/systemd/system/containerd.service: "[Service]\nExecStart=/usr/bin/containerd\n"
/usr/lib/systemd/system/docker.service: "[Service]\nExecStart=/usr/bin/dockerd --https-proxy=proxy:3128\n"
/usr/lib/systemd/system/kubelet.service: |
  [Service]
  EnvironmentFile=-/etc/default/kubelet
  ExecStart=/usr/bin/kubelet $ARGS --kubeconfig=/etc/kubernetes/kubelet.conf --cloud-provider=vsphere
/etc/systemd/system/containerd.service.d/proxy.conf: |
  [Service]
  Environment="HTTPS_PROXY=http://alice:p%%40ss@proxy.corp.example:3128" \
    'NO_PROXY=%H,10.96.0.0/12,\x41'
  UnsetEnvironment=HTTP_PROXY
/etc/systemd/system/k3s.service: "[Service]\nEnvironmentFile=-/etc/systemd/system/%n.env\nExecStart=/usr/bin/k3s server\n"
/etc/systemd/system/k3s.service.env: "CONTAINERD_HTTPS_PROXY='http://proxy.corp.example:3128'\n"
/etc/rancher/k3s/config.yaml: "service-cidr: 10.96.0.0/12\nnode-ip: [10.20.0.4]\n"
/etc/rancher/k3s/registries.yaml: "mirrors: {docker.io: {endpoint: [\"https://mirror.corp.example\"]}}\n"
/etc/default/kubelet: "ARGS=\"--node-ip=10.20.0.4\"\nHTTPS_PROXY=proxy.corp.example:3128\nNO_PROXY=[::1]:80,10.1.*\n"
/etc/kubernetes/kubelet.conf: "clusters: [{name: a, cluster: {server: \"https://api.corp.example:6443\"}}]\n"
/etc/kubernetes/vsphere.conf: "[Global]\nport = \"443\" ; usual\n[VirtualCenter \"vc.corp.example\"]\n"
/etc/kubernetes/manifests/app.yaml: |
  kind: Pod
  metadata: {name: app}
  spec:
    containers:
      - name: app
        env: [{name: JAVA_TOOL_OPTIONS, value: "-Dhttps.proxyHost=p -Dhttps.proxyPort=80 '-Dhttp.nonProxyHosts=*.a|b'"}]
/etc/containerd/config.toml: "[plugins.\"io.containerd.grpc.v1.cri\"]\nsandbox_image = \"registry.k8s.io/pause:3.10\"\n"
/etc/containerd/certs.d/docker.io/hosts.toml: "server = \"https://docker.io\"\n[host.\"https://mirror.corp.example\"]\n"
/etc/cni/net.d/10-calico.conflist: '{"plugins": [{"type": "calico", "kubernetes": {"kubeconfig": "/etc/kubernetes/kubelet.conf"}}]}'
/etc/docker/daemon.json: '{"proxies": {"http-proxy": "http://proxy.corp.example:3128", "no-proxy": "a"}, "registry-mirrors": ["https://m"]}'
/etc/apt/apt.conf.d/95proxy: "Acquire::http::Proxy \"http://proxy.corp.example:3128\"; // all\nAcquire { https { Proxy::a \"DIRECT\"; }; };\n"
/etc/dnf/dnf.conf: "[main]\nproxy=http://proxy.corp.example:3128\nproxy_username=alice\n"
/run/outroute/environ/containerd: "HTTPS_PROXY=http://old.corp.example:3128\n"
