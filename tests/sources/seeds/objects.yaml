# Sound objects of each kind that is read, for the fuzzer to damage.
apiVersion: v1
kind: Service
metadata: {name: kubernetes, namespace: default}
spec: {clusterIP: 10.96.0.1, clusterIPs: [10.96.0.1], externalName: api.corp.example, ports: [{port: 443}]}
---
apiVersion: v1
kind: Node
metadata: {name: cp1, labels: {topology.kubernetes.io/region: eu-west-1}}
spec: {podCIDRs: [10.244.0.0/24], providerID: "aws:///eu-west-1a/i-1"}
status:
  addresses: [{type: InternalIP, address: 10.20.0.4}, {type: Hostname, address: cp1}]
  daemonEndpoints: {kubeletEndpoint: {Port: 10250}}
  nodeInfo: {kubeletVersion: v1.34.3, containerRuntimeVersion: "containerd://2.1.4"}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: kubernetes, labels: {kubernetes.io/service-name: kubernetes}}
endpoints: [{addresses: [10.20.0.4]}]
ports: [{port: 6443}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: hooks}
webhooks:
  - {name: a.example, clientConfig: {service: {name: hook, namespace: shop, port: 8443}}}
  - {name: b.example, clientConfig: {url: "https://hook.corp.example/check"}}
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1.metrics.example}
spec: {service: {name: kubernetes, namespace: default}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: kubeadm-config, namespace: kube-system}
data:
  ClusterConfiguration: "{kubernetesVersion: v1.34.3, networking: {serviceSubnet: 10.96.0.0/12}}"
---
apiVersion: v1
kind: ConfigMap
metadata: {name: proxy, namespace: shop}
data: {HTTP_PROXY: "http://proxy.corp.example:3128", no_proxy: "localhost,10.96.0.0/12"}
---
apiVersion: v1
kind: Secret
metadata: {name: kapp-controller-config, namespace: kapp-controller}
data: {noProxy: bG9jYWxob3N0}
stringData: {httpsProxy: "http://proxy.corp.example:3128"}
---
apiVersion: v1
kind: Secret
metadata: {name: cloud-config, namespace: kube-system}
stringData:
  vsphere.conf: "[Global]\nport = 443\n[VirtualCenter \"vc.corp.example\"]\n"
  azure.json: '{"cloud": "AzurePublicCloud", "tenantId": "t"}'
  cloud.conf: "[Global]\nauth-url=https://keystone.corp.example:5000/v3\n"
---
apiVersion: config.openshift.io/v1
kind: Proxy
metadata: {name: cluster}
spec: {httpsProxy: "http://proxy.corp.example:3128", noProxy: .corp.example}
status: {httpsProxy: "http://proxy.corp.example:3128", noProxy: ".corp.example,.svc"}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: web, namespace: shop}
automountServiceAccountToken: true
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop, annotations: {outroute.dev/ignore: exposed-credential}}
spec:
  template:
    metadata: {labels: {app: web}, annotations: {outroute.dev/inject: "true"}}
    spec:
      serviceAccountName: web
      initContainers: [{name: wait, image: curlimages/curl, command: [sh, -c, "curl http://db.shop:80"]}]
      containers:
        - name: app
          image: registry.corp.example/web:1
          args: ["--backend=http://backend.shop.svc:8080"]
          ports: [{name: http, containerPort: 8080}]
          envFrom: [{configMapRef: {name: proxy}}, {secretRef: {name: absent, optional: true}, prefix: A_}]
          env:
            - {name: HTTPS_PROXY, valueFrom: {configMapKeyRef: {name: proxy, key: HTTP_PROXY}}}
            - {name: NO_PROXY, value: "$(KUBERNETES_SERVICE_HOST),.svc"}
            - {name: JAVA_TOOL_OPTIONS, value: "-Dhttps.proxyHost=proxy -Dhttp.nonProxyHosts='*.svc|10.*'"}
          livenessProbe: {exec: {command: [wget, "http://127.0.0.1:8080/"]}}
          readinessProbe: {httpGet: {port: http, path: /}}
          volumeMounts: [{name: data, mountPath: /data}]
      volumes: [{name: data, emptyDir: {}}]
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: backup, namespace: shop}
spec:
  jobTemplate:
    spec:
      template:
        metadata: {labels: {app: web}, annotations: {outroute.dev/client: java}}
        spec: {containers: [{name: job, image: job, env: [{name: JAVA_TOOL_OPTIONS, value: -Xmx1g}]}]}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: vsphere-cloud-controller-manager, namespace: kube-system}
spec:
  template:
    spec:
      hostNetwork: true
      containers:
        - name: manager
          image: registry.k8s.io/cloud-pv-vsphere/cloud-provider-vsphere:v1.34.0
          args: [--cloud-config=/etc/cloud/vsphere.conf]
          volumeMounts: [{name: config, mountPath: /etc/cloud}]
      volumes: [{name: config, secret: {secretName: cloud-config}}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: kapp-controller, namespace: kapp-controller}
spec:
  template:
    spec: {containers: [{name: kapp-controller, image: "ghcr.io/carvel-dev/kapp-controller:v0.50.0"}]}
---
apiVersion: v1
kind: Pod
metadata:
  name: kube-apiserver-cp1
  namespace: kube-system
  annotations: {kubernetes.io/config.mirror: a1}
  ownerReferences: [{kind: Node, name: cp1, controller: true}]
spec:
  containers:
    - name: kube-apiserver
      image: registry.k8s.io/kube-apiserver:v1.34.3
      command: [kube-apiserver, --advertise-address=10.20.0.4, "--etcd-servers=https://10.20.0.4:2379"]
      env: [{name: HTTPS_PROXY, value: "http://alice:secret@proxy.corp.example:3128"}, {name: NO_PROXY, value: 10.20.0.4}]
