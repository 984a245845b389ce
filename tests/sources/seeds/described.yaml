# Sources that describe pods and machines without a pod spec.
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: app, namespace: shop}
spec:
  chart: {spec: {chart: cert-manager}}
  valuesFrom: [{kind: ConfigMap, name: config, valuesKey: app.yaml}, {kind: ConfigMap, name: config, targetPath: a.b}]
  values:
    https_proxy: http://proxy.corp.example:3128
    extraEnv: [{name: HTTPS_PROXY, value: "http://proxy.corp.example:3128"}]
    other: {env: {NO_PROXY: {value: localhost}}}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: sync}
spec:
  sources:
    - {chart: sync, helm: {values: "env: {HTTP_PROXY: 'http://localhost:1'}", parameters: [{name: env.NO_PROXY, value: a}]}}
---
apiVersion: chores.vendor.test/v1
kind: Chore
metadata: {name: get, namespace: shop}
spec:
  params: [{name: url, default: "https://feed.vendor.test"}]
  stepTemplate: {env: [{name: HTTPS_PROXY, value: "http://proxy.corp.example:3128"}]}
  steps: [{name: get, image: tools, script: "#!/bin/sh\ncurl $(params.url)"}]
---
apiVersion: chores.vendor.test/v1
kind: Feed
metadata: {name: news, namespace: shop}
spec: {source: {url: "https://feed.vendor.test", proxyUrl: "socks5://localhost:1080"}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: config, namespace: shop, labels: {source: "1"}}
data:
  app.yaml: "s3: {bucket: logs, region: eu-west-1}\nsink: {host: search, port: 9200, proxy_url: 'http://proxy:1'}"
  app.ini: "[feed]\nurl = https://feed.vendor.test"
  get.sh: "pip install six"
---
apiVersion: v1
kind: ConfigMap
metadata: {name: proxy-ca, namespace: shop, annotations: {description: The proxy's CA.}}
data: {ca.crt: "-----BEGIN CERTIFICATE-----\nMIIB\n-----END CERTIFICATE-----"}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  template:
    metadata: {labels: {app: web}, annotations: {https_proxy: "http://proxy:1"}}
    spec:
      initContainers:
        - {name: get, image: tools, command: [sh, /c/get.sh], volumeMounts: [{name: c, mountPath: /c, subPath: get.sh}]}
      containers:
        - name: main
          image: vendor.test/chores:1
          env: [{name: HTTPS_PROXY, value: "http://proxy.corp.example:3128"}]
          volumeMounts: [{name: ca, mountPath: /etc/ssl/certs}, {name: out, mountPath: /out}]
        - name: fetch
          image: fetch
          env: [{name: LABEL, value: source}, {name: FOLDER, value: /out}]
          volumeMounts: [{name: out, mountPath: /out}]
      volumes: [{name: c, configMap: {name: config}}, {name: ca, configMap: {name: proxy-ca}}, {name: out, emptyDir: {}}]
---
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [described.yaml, .]
patches:
  - {path: absent.yaml, target: {kind: Job}}
  - {patch: "- {op: add, path: /spec/template/spec/containers/0/env/-, value: {name: NO_PROXY, value: a}}", target: {name: web}}
  - {patch: "{kind: ConfigMap, metadata: {name: config}, data: {a: b}}"}
---
version: v1alpha1
machine:
  type: controlplane
  env: {https_proxy: "http://proxy.corp.example:3128"}
  network: {interfaces: [{addresses: [10.20.0.11/24]}]}
cluster: {controlPlane: {endpoint: "https://10.20.0.11:6443"}, network: {podSubnets: [10.244.0.0/16]}}
---
apiVersion: v1
metadata: {name: ocp}
baseDomain: corp.example
networking: {machineNetwork: [{cidr: 10.20.0.0/24}]}
proxy: {httpsProxy: "http://proxy.corp.example:3128", noProxy: a}
---
apiVersion: anywhere.eks.amazonaws.com/v1alpha1
kind: Cluster
metadata: {name: plant}
spec: {proxyConfiguration: {httpsProxy: "http://proxy.corp.example:3128", noProxy: [a]}}
---
apiVersion: k0s.k0sproject.io/v1beta1
kind: ClusterConfig
spec: {api: {address: 10.20.0.31, port: 6443}, images: {repository: images.test}}
