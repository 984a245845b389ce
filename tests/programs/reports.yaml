# Clusters that are broken as in public bug reports. They are written from each report's account, and model-labelled.
# A pod is a fixture (see test_fixtures.py); `proxy: false` leaves the usual variables out, and `list` replaces the list.
# A warning or error on `component` must hold the text `evidence`. The twin has the replacement `mended` made in it.
- source: kedacore/keda#4190
  story: The metrics adapter began to call the operator by its Service name, which the list did not cover.
  pods:
    - {name: keda-metrics, image: "ghcr.io/kedacore/keda-metrics-apiserver:2.9.2", list: "localhost,10.96.0.1"}
  component: keda-metrics
  evidence: keda-operator.shop.svc.cluster.local
  mended: ["localhost,10.96.0.1", "localhost,10.96.0.1,.cluster.local"]
- source: grafana/alloy#3145
  story: Alloy has the variables, and its remote write goes direct all the same.
  pods:
    - name: alloy
      image: docker.io/grafana/alloy:v1.7.4
      args: [run, /etc/app/config.alloy]
      files:
        config.alloy: |
          prometheus.remote_write "cloud" {
            endpoint {
              url = "https://prometheus-prod-01-eu-west-0.grafana.net/api/prom/push"
              name = "cloud"
            }
          }
  component: alloy
  evidence: proxy_from_environment
  mended: ["name = ", "proxy_from_environment = true // "]
- source: prometheus/blackbox_exporter#190
  story: The exporter stopped reading the variables, so the probes that Prometheus asks of it go direct.
  pods:
    - name: blackbox
      image: quay.io/prometheus/blackbox-exporter:v0.25.0
      files: {blackbox.yaml: {modules: {http_2xx: {prober: http, http: {follow_redirects: true}}}}}
    - name: prometheus
      image: quay.io/prometheus/prometheus:v2.53.0
      proxy: false
      files:
        prometheus.yml:
          scrape_configs:
            - job_name: sites
              metrics_path: /probe
              params: {module: [http_2xx]}
              static_configs: [{targets: ["https://www.vendor.example"]}]
              relabel_configs: [{target_label: __address__, replacement: "blackbox:9115"}]
  component: blackbox
  evidence: www.vendor.example
  mended: [follow_redirects, proxy_from_environment]
- source: aquasecurity/trivy#2456
  story: With TRIVY_INSECURE, this version downloads its database over a transport without the proxy.
  pods:
    - {name: trivy, image: "aquasec/trivy:0.30.4", args: [server], env: {TRIVY_INSECURE: "true"}}
  component: trivy
  evidence: ghcr.io
  mended: [TRIVY_INSECURE, TRIVY_DEBUG]
- source: helm/charts#9063
  story: Traefik has no proxy, so it never reaches Let's Encrypt.
  pods:
    - {name: web, image: "registry.corp.example/web:1"}
    - {name: traefik, image: "traefik:v2.11", proxy: false, args: [--certificatesresolvers.le.acme.tlschallenge=true]}
  component: traefik
  evidence: letsencrypt.org
  mended: ["proxy: false", "proxy: true"]
- source: rancher/rancher#34511
  story: Fleet reaches managed clusters through Rancher's Service, by a name of two labels that the list lacks.
  pods:
    - {name: fleet-controller, image: "rancher/fleet:v0.3.6", command: [fleetcontroller], list: "10.96.0.0/12,.svc"}
  objects:
    - apiVersion: fleet.cattle.io/v1alpha1
      kind: Cluster
      metadata: {name: c-edge, namespace: fleet-default}
      spec: {kubeConfigSecret: c-edge-kubeconfig}
    - apiVersion: v1
      kind: Secret
      metadata: {name: c-edge-kubeconfig, namespace: fleet-default}
      stringData:
        value: "{kind: Config, clusters: [{name: a, cluster: {server: 'https://rancher.cattle-system/k8s/clusters/c-edge'}}]}"
  component: fleet-controller
  evidence: rancher.cattle-system
  mended: [",.svc", ",.svc,rancher.cattle-system"]
- source: rancher/fleet#2000
  story: The controller has the proxy, and the job that it starts to clone a repository has not.
  pods:
    - {name: gitjob, image: "rancher/gitjob:v0.1.96", args: [gitjob]}
    - name: deploy-clone
      image: rancher/gitjob:v0.1.96
      proxy: false
      command: [gitcloner]
      args: ["https://github.com/shop/deploy", /workspace, --branch, main]
  component: deploy-clone
  evidence: github.com
  mended: ["proxy: false", "proxy: true"]
- source: keycloak/keycloak#52706
  story: An entry with a leading dot covers nothing, so calls to the company's identity provider go to the proxy.
  pods:
    - name: keycloak
      image: quay.io/keycloak/keycloak:26.3.2
      list: localhost,.corp.example
      args: [start, --import-realm]
      files: {realm.json: '{"identityProviders": [{"config": {"tokenUrl": "https://auth.corp.example/token"}}]}'}
  component: keycloak
  evidence: corp.example
  mended: [",.corp.example", ",corp.example"]
- source: codecentric/helm-charts#108
  story: Keycloak was given Java's proxy properties, which its own HTTP client does not read.
  pods:
    - name: keycloak
      image: quay.io/keycloak/keycloak:24.0.5
      proxy: false
      env: {JAVA_OPTS_APPEND: -Dhttps.proxyHost=proxy.corp.example -Dhttps.proxyPort=3128}
      files: {realm.json: '{"identityProviders": [{"alias": "google", "providerId": "google", "config": {"clientId": "a"}}]}'}
  component: keycloak
  evidence: google
  mended: ["proxy: false", "proxy: true"]
- source: falcosecurity/falco#3339
  story: The driver loader has the proxy, and the container that installs the rules has not.
  pods:
    - {name: falco, image: "docker.io/falcosecurity/falco-driver-loader:0.38.2", args: [auto]}
    - {name: falco-rules, image: "docker.io/falcosecurity/falcoctl:0.9.0", proxy: false, args: [artifact, install]}
  component: falco-rules
  evidence: falcosecurity.github.io
  mended: ["proxy: false", "proxy: true"]
- source: open-telemetry/opentelemetry-collector#10456
  story: After an upgrade, the exporter resolves the name first, and the list holds only the name.
  pods:
    - name: collector
      image: otel/opentelemetry-collector-contrib:0.102.1
      list: localhost,.svc,.cluster.local
      files: {config.yaml: {exporters: {otlp: {endpoint: "billing.finance.svc.cluster.local:4317"}}}}
  component: collector
  evidence: 10.96.7.7
  mended: ["localhost,.svc", "localhost,10.96.0.0/12,.svc"]
- source: longhorn/longhorn#1540
  story: Backups take their proxy from the target's Secret, which names none.
  pods:
    - {name: web, image: "registry.corp.example/web:1"}
    - {name: longhorn-manager, image: "longhornio/longhorn-manager:v1.7.2", proxy: false, command: [longhorn-manager, daemon]}
  objects:
    - apiVersion: longhorn.io/v1beta2
      kind: BackupTarget
      spec: {backupTargetURL: "s3://backups@eu-west-1/", credentialSecret: aws}
    - {apiVersion: v1, kind: Secret, metadata: {name: aws}, stringData: {AWS_ACCESS_KEY_ID: a, NOTE: "http://proxy.corp.example:3128"}}
  component: longhorn-manager
  evidence: amazonaws.com
  mended: [NOTE, HTTPS_PROXY]
- source: grafana/loki#14009
  story: The ruler's client for Alertmanager has no proxy, whatever the variables say. A forwarder in the cluster helps.
  pods:
    - name: loki-ruler
      image: docker.io/grafana/loki:3.1.1
      args: [-target=ruler]
      files: {config.yaml: {ruler: {alertmanager_url: "https://alerts.vendor.example"}}}
  component: loki-ruler
  evidence: alerts.vendor.example
  mended: [alerts.vendor.example, socat.shop.svc]
- source: knative/serving#9090
  story: Nodes pull through the proxy, but the controller, which resolves each tag itself, has none.
  pods:
    - {name: web, image: "registry.corp.example/web:1"}
    - {name: controller, image: "gcr.io/knative-releases/knative.dev/serving/cmd/controller@sha256:00", proxy: false}
  objects:
    - apiVersion: serving.knative.dev/v1
      kind: Service
      spec: {template: {spec: {containers: [{image: gcr.io/knative-samples/helloworld-go}]}}}
  component: controller
  evidence: gcr.io
  mended: ["proxy: false", "proxy: true"]
- source: actions/actions-runner-controller#2286
  story: A scale set's proxy goes to its listener too, and `noProxy` lacks the API's address.
  pods:
    - {name: arc-controller, image: "ghcr.io/actions/gha-runner-scale-set-controller:0.8.0", proxy: false}
  objects:
    - apiVersion: actions.github.com/v1alpha1
      kind: AutoscalingRunnerSet
      spec:
        githubConfigUrl: https://github.com/shop
        proxy: {https: {url: "http://proxy.corp.example:3128"}, noProxy: [localhost]}
  component: arc-controller
  evidence: 10.96.0.1
  mended: [localhost, 10.96.0.1]
