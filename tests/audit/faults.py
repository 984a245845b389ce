"""Kinds of fault. Each builds a cluster from a value that is broken, or from its mended twin."""

# ruff: noqa: E501

import base64
import json
from collections.abc import Callable
from dataclasses import dataclass

from tests.audit.clusters import (
    DROP_IN,
    LIST,
    Cluster,
    containerd,
    deployment,
    env_list,
    environment_lines,
    kubeconfig,
    kubernetes,
    node_object,
    plain_lines,
    service_text,
    static_pod,
    unit,
    variables,
)
from tests.support import FACTS, PROXY, policy_document

SECRET = "s3cr3t"
NO_SERVICES = LIST.replace("10.96.0.1,10.96.0.0/12,", "")
RANGE_ONLY = LIST.replace("10.96.0.1,", "")
GOOD = environment_lines(variables())
JAVA = "-Dhttp.proxyHost=proxy.corp.example -Dhttps.proxyHost=proxy.corp.example "


@dataclass
class Fault:
    name: str
    found: str  # The severity, the rule and the component.
    evidence: str  # What the message must name.
    build: Callable
    broken: object
    mended: object


def pod(env, /, *arguments, **options):
    return Cluster([deployment(env, *arguments, **options)])


def with_init(variables_of_each):
    init, main = variables_of_each
    app = deployment(main, token=False)
    prepare = {"name": "prepare", "image": "prepare:1", "command": ["drain"], "env": env_list(init)}
    app["spec"]["template"]["spec"]["initContainers"] = [prepare]
    return Cluster([app])


def ca_for(names):
    cluster = with_init((variables(), variables()))
    spec = cluster.objects[0]["spec"]["template"]["spec"]
    spec["volumes"] = [{"name": "certs", "configMap": {"name": "proxy-ca"}}]
    for container in (*spec["containers"], *spec["initContainers"]):
        container["volumeMounts"] = [{"name": "certs", "mountPath": "/etc/ssl/certs"}] * (container["name"] in names)
    return cluster


def node(files):
    return Cluster(nodes=[files])


def with_list(*arguments, **options):
    return lambda bypass: pod(variables(bypass), *arguments, **options)


def calling(url, extra=""):
    return lambda entry: pod(variables(f"{LIST},{entry}") | {"BACKEND_URL": url + extra})


def vcenter(trust):
    config = {"vsphere.conf": f"global:\n  server: vcenter.vendor.test\n  {trust}\n"}
    holder = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "cloud-config", "namespace": "shop"}}
    return Cluster(
        [deployment(variables(), "registry.k8s.io/cloud-provider-vsphere:v1.33.0"), holder | {"data": config}]
    )


def with_proxy(proxy):
    return node(unit("containerd", "EnvironmentFile=/etc/proxy") | {"/etc/proxy": plain_lines(variables(proxy=proxy))})


def with_lines(lines):
    return node(containerd(*lines))


def script(command):
    return lambda env: pod(env, "tools:1", token=False, command=["sh", "-c", command])


def java(name="JAVA_TOOL_OPTIONS", **options):
    return lambda text: pod({name: text, "FEED": "https://feed.vendor.test/"}, "shop:1", **options)


def rke2(bypass):
    settings = plain_lines({"HTTPS_PROXY": PROXY, "NO_PROXY": bypass}, "CONTAINERD_")
    files = {"/etc/default/rke2-server": settings, "/etc/cni/net.d/calico-kubeconfig": kubeconfig("https://10.96.0.1")}
    return node(unit("rke2-server server", "EnvironmentFile=-/etc/default/rke2-server") | files)


def from_secret(value):
    secret = kubernetes("Secret", "proxy", "shop", data={"url": base64.b64encode(value.encode()).decode()})
    env = {"HTTPS_PROXY": {"secretKeyRef": {"name": "proxy", "key": "url"}}, "NO_PROXY": LIST}
    return Cluster([secret, deployment(env, args=["--feed=https://api.github.com"])])


def from_config_map(bypass):
    config = kubernetes("ConfigMap", "proxy", "shop", data=variables(bypass))
    return Cluster([config, deployment({}, envFrom=[{"configMapRef": {"name": "proxy"}}])])


def kapp(version_and_list, image="ghcr.io/carvel-dev/kapp-controller"):
    version, bypass = version_and_list
    config = kubernetes("Secret", "kapp-controller-config", "shop", stringData={"httpsProxy": PROXY, "noProxy": bypass})
    return Cluster([config, deployment({}, f"{image}:v{version}")])


def kapp_by_digest(bypass):
    cluster = kapp(("0.35.0", bypass))
    controller = cluster.objects[1]
    controller["metadata"]["labels"] = {"app.kubernetes.io/version": "0.35.0"}
    containers = controller["spec"]["template"]["spec"]["containers"]
    containers[0]["image"] = f"ghcr.io/carvel-dev/kapp-controller@sha256:{'0' * 64}"
    containers.append({"name": "logs", "image": "logs:0.1.0"})
    return cluster


def package_repository(bypass):
    spec = {"fetch": {"imgpkgBundle": {"image": "10.30.0.4/packages/all:1"}}}
    repository = kubernetes("PackageRepository", "all", "shop", "packaging.carvel.dev/v1alpha1", spec=spec)
    return Cluster([*kapp(("0.50.0", bypass)).objects, repository])


def kops(excludes):
    proxy = {"httpProxy": {"host": "proxy.corp.example", "port": 3128}, "excludes": excludes}
    spec = {"cloudProvider": "gce", "networkCIDR": "10.20.0.0/16", "egressProxy": proxy}
    hook = {"name": "h", "clientConfig": {"service": {"name": "hook", "namespace": "shop"}}}
    webhooks = kubernetes("ValidatingWebhookConfiguration", "h", api="admissionregistration.k8s.io/v1", webhooks=[hook])
    return Cluster(
        [kubernetes("Cluster", "k.corp.example", api="kops.k8s.io/v1alpha2", spec=spec), webhooks], has_basics=False
    )


def cluster_api(commands):
    config = {"files": [{"path": DROP_IN, "content": service_text(*GOOD)}], "preKubeadmCommands": commands}
    api = "controlplane.cluster.x-k8s.io/v1beta1"
    return Cluster([kubernetes("KubeadmControlPlane", "cp", api=api, spec={"kubeadmConfigSpec": config})])


def cloud_director(bypass):
    spec = {"proxyConfigSpec": {"httpsProxy": PROXY, "noProxy": bypass}}
    return Cluster([kubernetes("VCDCluster", "c", api="infrastructure.cluster.x-k8s.io/v1beta3", spec=spec)])


def openshift(bypass):
    proxy = kubernetes("Proxy", "cluster", api="config.openshift.io/v1", spec={"httpsProxy": PROXY, "noProxy": bypass})
    return Cluster([proxy, deployment({}, "10.30.0.5:5000/shop:1")])


def daemon_json(bypass):
    config = {"proxies": {"no-proxy": bypass}, "registry-mirrors": ["https://mirror.k8s.corp.example"]}
    return node(unit("docker", *GOOD) | {"/etc/docker/daemon.json": json.dumps(config)})


def mirror(entry):
    hosts = {"/etc/containerd/certs.d/_default/hosts.toml": '[host."https://mirror.corp.example:5000"]\n'}
    return node(containerd(*environment_lines(variables(f"{LIST},{entry}"))) | hosts)


def apt(extra):
    sources = "deb http://10.30.0.9/debian stable main\n"
    return node(
        {"/etc/apt/sources.list": sources, "/etc/apt/apt.conf.d/90p": f'Acquire::http::Proxy "{PROXY}";{extra}'}
    )


def api_server(*flags):
    return lambda bypass: Cluster([static_pod("kube-apiserver", variables(bypass), *flags)])


def kubelet(version):
    config = {"apiVersion": "kubeadm.k8s.io/v1beta3", "kind": "ClusterConfiguration", "kubernetesVersion": version}
    config["networking"] = {"podSubnet": "10.244.0.0/16"}
    return Cluster([config], [unit("kubelet", f"Environment=HTTP_PROXY={PROXY}")], has_basics=False)


def in_a_cloud(bypass):
    controller = deployment(variables(bypass), "example.test/hcloud-cloud-controller-manager:v1")
    return Cluster([node_object(14, providerID="hcloud://1"), controller])


def running(env):
    return node(containerd(*GOOD) | {"/run/outroute/environ/containerd": plain_lines(env)})


def by_policy(bypass):
    policy = policy_document("containerd", httpProxy=PROXY, noProxy=["10.30.0.0/16"], cluster=FACTS)
    return Cluster(nodes=[containerd(*environment_lines(variables(bypass)))], policy=policy)


def on_aws(env, image="shop:1", **options):
    return Cluster([node_object(14, providerID="aws:///eu-west-1a/i-1"), deployment(env, image, **options)])


def probed(command, image="shop:1"):
    return lambda env: pod(env, image, token=False, livenessProbe={"exec": {"command": ["sh", "-c", command]}})


def with_entry(build):
    return lambda entry: build(variables(f"{LIST},{entry}"))


def k3s(config):
    files = {"/etc/rancher/k3s/config.yaml": config}
    return with_entry(lambda env: node(unit("k3s server", *environment_lines(env)) | files))


def configured(name, flag, config):
    path, file = f"/etc/kubernetes/manifests/{name}.yaml", "/etc/kubernetes/config.yaml"
    return with_entry(lambda env: node({path: static_pod(name, env, f"--{flag}={file}"), file: config}))


def velero(env):
    spec = {"config": {"s3Url": "http://10.30.0.9:9000"}}
    location = kubernetes("BackupStorageLocation", "default", "shop", "velero.io/v1", spec=spec)
    return Cluster([location, deployment(env, "velero/velero:v1.13.2")])


def microk8s(bypass):
    arguments = "/var/snap/microk8s/current/args"
    files = {f"{arguments}/containerd-env": plain_lines({"HTTPS_PROXY": PROXY, "NO_PROXY": bypass})}
    files[f"{arguments}/cni-network/calico-kubeconfig"] = kubeconfig("https://10.96.0.1")
    return node(unit("snap.microk8s.daemon-containerd") | files)


def started_by(script):
    return pod(variables(NO_SERVICES), command=["sh", "-c", f"{script}\nexec /manager"])


def with_files(program, files):
    return with_entry(lambda env: node(unit(program, *environment_lines(env)) | files))


def calico(**plugin):
    return {"/etc/cni/net.d/10-calico.conflist": json.dumps({"plugins": [{"type": "calico", **plugin}]})}


def beside(*objects, **options):
    return with_entry(lambda env: Cluster([*objects, deployment(env, **options)]))


def flux(fields):
    spec = {"url": "https://github.com/shop/config", **fields}
    source = kubernetes("GitRepository", "config", "shop", "source.toolkit.fluxcd.io/v1", spec=spec)
    return Cluster([source, deployment({}, "ghcr.io/fluxcd/source-controller:v1.3.0")], [containerd(*GOOD)])


def boot_commands(commands):
    cluster = cluster_api(RESTART)
    files = [{"path": "/etc/environment", "content": plain_lines(variables())}]
    cluster.objects[0]["spec"]["kubeadmConfigSpec"] |= {"files": files, "bootCommands": commands}
    return cluster


def rke2_extra_env(bypass):
    config = {"/etc/rancher/rke2/config.yaml": {"kube-apiserver-extra-env": [f"NO_PROXY={bypass}"]}}
    return node(unit("rke2-server server", *environment_lines({"HTTPS_PROXY": PROXY})) | config)


HOST_IP = {"fieldRef": {"fieldPath": "status.hostIP"}}
RESTART = ["systemctl daemon-reload", "systemctl restart containerd"]
UPPER = {"HTTP_PROXY": PROXY, "HTTPS_PROXY": PROXY, "NO_PROXY": LIST}
FROM_FILE = unit("containerd", "EnvironmentFile=/etc/environment")
CREDENTIALS_URL = f"http://alice:{SECRET}%s@proxy.corp.example:3128"
PEERS = "--initial-cluster=a=https://10.20.0.11:2380,b=https://10.20.0.12:2380"

# fmt: off
FAULTS = [Fault(*row) for row in [
    ("short Service name", "error inside-call-proxied shop/app", "billing:8080", calling("http://billing:8080"), "", "billing"),
    ("Service and namespace", "error inside-call-proxied shop/app", "billing.finance", calling("http://billing.finance"), "", ".finance"),
    ("a namespace that is not seen", "warning inside-call-proxied shop/app", "orders.retail:8080", calling("http://orders.retail:8080"), "", ".retail"),
    ("kapp-controller's packages", "error inside-call-proxied kapp-controller", "10.30.0.4", package_repository, ".svc", "10.30.0.4"),
    ("a sidecar's tag is not kapp-controller's", "error inside-call-proxied kapp-controller", "10.96.0.1", kapp_by_digest, ".svc", "KAPPCTRL_KUBERNETES_SERVICE_HOST"),
    ("a mistyped client", "warning unknown-client shop/app", "outroute.dev/client",
     lambda name: pod(variables(), annotations={"outroute.dev/client": name}), "httpx", "python-httpx"),
    ("the entry that a call misses", "error case-conflict shop/app", "`10.96.0.0/12`",
     lambda upper: pod(variables(".other.test,10.96.0.0/12") | {"NO_PROXY": upper}, "registry.k8s.io/app:1"), "localhost", ".other.test,10.96.0.0/12"),
    ("typographic quotes", "warning systemd-drops-line containerd", "typographic", with_lines, [f"Environment=\u201cHTTPS_PROXY={PROXY}\u201d"], GOOD),
    ("a peer behind a headless Service", "error inside-call-proxied shop/app", "store-1.peers",
     beside(kubernetes("Service", "peers", "shop", spec={"clusterIP": "None"}), args=["https://store-1.peers"]), "", ".peers"),
    ("a program that is called a proxy", "error inside-call-proxied shop/app", "10.30.0.20",
     with_entry(lambda env: pod(env | {"OAUTH2_PROXY_REDEEM_URL": "https://10.30.0.20/token"})), "", "10.30.0.20"),
    ("a URL among Java's options", "error inside-call-proxied shop/app", "billing.finance.svc", java("JAVA_OPTS", token=False),
     f"{JAVA}-Dbilling.url=http://billing.finance.svc", f"{JAVA}-Dbilling.url=http://billing.finance.svc -Dhttp.nonProxyHosts=*.svc"),
    ("a probe in Python", "error inside-call-proxied shop/app", "localhost:8000",
     probed("""python3 -c 'import urllib.request as r; r.urlopen("http://localhost:8000")' """, "registry.k8s.io/app:1"), variables(".svc"), variables()),
    ("a known component's probe", "error inside-call-proxied coredns", "localhost:8080",
     probed("curl -f http://localhost:8080/health", "registry.k8s.io/coredns/coredns:v1.11.1"), variables("10.96.0.1"), variables()),
    ("Python code names its library", "error entry-ignored shop/app", "10.96.0.1",
     lambda module: pod(variables(RANGE_ONLY), "python:3.12", command=["python", "-c", f"import os, {module}"]), "aiohttp", "requests"),
    ("a start script adds the API", "error inside-call-proxied shop/app", "10.96.0.1", started_by,
     "export NO_PROXY=$NO_PROXY,.test", 'export NO_PROXY="${NO_PROXY},$KUBERNETES_SERVICE_HOST"'),
    ("a start script that cannot be followed", "error inside-call-proxied shop/app", "10.96.0.1", started_by, "true", "export NO_PROXY=`cat /list`"),
    ("a script gives itself the proxy", "error inside-call-proxied shop/app", "billing.finance.svc",
     lambda more: script(f"export http_proxy={PROXY} {more}; curl http://billing.finance.svc")({}), "", "no_proxy=.svc"),
    ("a probe does not see the script's exports", "error inside-call-proxied shop/app", "localhost:8080",
     lambda bypass: pod(variables(bypass), token=False, command=["sh", "-c", "export no_proxy=localhost NO_PROXY=localhost; exec /app"],
                        livenessProbe={"exec": {"command": ["curl", "http://localhost:8080"]}}), ".svc", LIST),
    ("Azure's host address", "error inside-call-proxied shop/app", "168.63.129.16", calling("http://168.63.129.16"), "", "168.63.129.16"),
    ("Argo CD's several sources", "error inside-call-proxied shop/app", "10.30.0.5",
     beside(kubernetes("Application", "a", "shop", "argoproj.io/v1alpha1", spec={"sources": [{"repoURL": "https://10.30.0.5/a"}]}), args=["argocd-repo-server"]), "", "10.30.0.5"),
    ("a Flux source with its own proxy", "warning outside-call-direct shop/app", "github.com", flux, {}, {"proxySecretRef": {"name": "proxy"}}),
    ("the API server in a flag", "error inside-call-proxied kube-scheduler", "10.30.0.7:8080",
     with_entry(lambda env: Cluster([static_pod("kube-scheduler", env, "--master=http://10.30.0.7:8080")])), "", "10.30.0.7"),
    ("a node that has not joined", "error inside-call-proxied kubelet", "10.30.0.7:6443",
     with_files("kubelet --bootstrap-kubeconfig=/etc/join.conf", {"/etc/join.conf": kubeconfig("https://10.30.0.7:6443")}), "", "10.30.0.7"),
    ("the API in a CNI's own file", "error inside-call-proxied containerd", "10.30.0.7:6443",
     with_files("containerd", calico(policy={"k8s_api_root": "https://10.30.0.7:6443"})), "", "10.30.0.7"),
    ("a CNI's etcd", "error inside-call-proxied crio", "10.30.0.2:2379", with_files("crio", calico(etcd_endpoints="http://10.30.0.2:2379")), "", "10.30.0.2"),
    ("CNI under an old kubelet", "error inside-call-proxied kubelet", "10.30.0.7",
     with_files("kubelet --network-plugin=cni", {"/etc/cni/net.d/calico-kubeconfig": kubeconfig("https://10.30.0.7")}), "", "10.30.0.7"),
    ("mirrors in another folder", "error inside-call-proxied containerd", "10.30.0.4:5000",
     with_files("containerd", {"/etc/containerd/config.toml": '[plugins.cri.registry]\nconfig_path = "/etc/hosts.d"\n',
                               "/etc/hosts.d/docker.io/hosts.toml": '[host."http://10.30.0.4:5000"]\n'}), "", "10.30.0.4"),
    ("a registry that CRI-O remaps", "error inside-call-proxied crio", "10.30.0.4:5000",
     with_files("crio", {"/etc/containers/registries.conf": '[[registry]]\nprefix = "docker.io"\nlocation = "10.30.0.4:5000/hub"\n'}), "", "10.30.0.4"),
    ("a mirror in dockerd's flags", "error inside-call-proxied docker", "10.30.0.4:5000",
     with_files("docker --registry-mirror=http://10.30.0.4:5000", {}), "", "10.30.0.4"),
    ("RKE2's extra-env", "error inside-call-proxied kube-apiserver", "10.20.0.11:10250", rke2_extra_env, ".svc", LIST),
    ("a boot command asks metadata", "error inside-call-proxied bootstrap", "169.254.169.254",
     lambda entry: cluster_api([*RESTART, f"export http_proxy={PROXY} no_proxy={entry}", "curl 169.254.169.254/name", "unset http_proxy no_proxy"]),
     "localhost", "169.254.169.254"),
    ("a boot command downloads", "warning outside-call-direct bootstrap", "github.com",
     lambda prefix: cluster_api([*RESTART, f"{prefix} curl -LO https://github.com/a"]), "", f"https_proxy={PROXY}"),
    ("a drop-in from bootCommands", "warning outside-call-direct containerd", "registry.k8s.io", boot_commands,
     [], [f"cat > {DROP_IN} <<EOF\n{service_text(*GOOD)}EOF"]),
    ("containerd's drop-in under k3s", "warning file-not-read containerd", "containerd of its own",
     lambda name: node(unit("k3s-agent agent") | {DROP_IN.replace("containerd", name): service_text(*GOOD)}), "containerd", "k3s-agent"),
    ("a hash in /etc/environment", "warning malformed-proxy shell", "%23",
     lambda mark: node({"/etc/environment": plain_lines(variables(proxy=CREDENTIALS_URL % f"{mark}x"))}), "#", "%23"),
    ("password in apt's options", "warning credentials-exposed apt", "password",
     lambda url: node({"/etc/apt/apt.conf.d/90p": f'Acquire::http::Proxy "{url}";'}), CREDENTIALS_URL % "", PROXY),
    ("password in dnf.conf", "warning credentials-exposed dnf", "password",
     lambda line: node({"/etc/dnf/dnf.conf": f"[main]\nproxy={PROXY}\n{line}\n"}), f"proxy_password={SECRET}", ""),
    ("password in daemon.json", "warning credentials-exposed docker", "password",
     lambda url: node(unit("docker") | {"/etc/docker/daemon.json": json.dumps({"proxies": {"https-proxy": url}})}), CREDENTIALS_URL % "", PROXY),
    ("private address", "error inside-call-proxied shop/app", "10.30.1.1", calling("https://10.30.1.1"), "", "10.30.0.0/16"),
    ("bare domain", "warning inside-call-proxied shop/app", "git.test", calling("https://git.test"), ".git.test", "git.test"),
    ("gRPC by short name", "warning inside-call-proxied shop/app", "repo-server:8081",
     lambda entry: pod(variables(f"{LIST},{entry}"), args=["--repo-server", "repo-server:8081"]), "", "repo-server"),
    ("the node's own address", "error inside-call-proxied shop/app", "10.20.0.11:8126",
     lambda entry: pod({"IP": HOST_IP, "AGENT": "http://$(IP):8126"} | variables(f"10.96.0.1,{entry}")), "", "$(IP)"),
    ("entry with another port", "warning inside-call-proxied containerd", "mirror.corp.example:5000", mirror,
     "mirror.corp.example:443", "mirror.corp.example"),
    ("CNI under RKE2", "error inside-call-proxied containerd", "10.96.0.1", rke2, ".corp.example", "10.96.0.0/12"),
    ("etcd peers", "error inside-call-proxied etcd", "10.20.0.12:2380",
     lambda bypass: Cluster([static_pod("etcd", variables(bypass), PEERS)]), "10.20.0.11", LIST),
    ("external etcd", "error inside-call-proxied kube-apiserver", "etcd.db.test",
     api_server("--etcd-servers=https://etcd.db.test:2379"), LIST, f"{LIST},.db.test"),
    ("probes of an old kubelet", "warning inside-call-proxied kubelet", "10.244.0.0/16", kubelet, "v1.12.0", "v1.31.0"),
    ("metadata", "error inside-call-proxied shop/app", "169.254.169.254", in_a_cloud, LIST, f"{LIST},169.254.169.254"),
    ("metrics-server", "error inside-call-proxied shop/app", "10.20.0.11:10250",
     with_list("registry.k8s.io/metrics-server/metrics-server:v0.7.1"), "10.96.0.1", LIST),
    ("old kapp-controller", "error inside-call-proxied kapp-controller", "10.96.0.1", kapp, ("0.29.0", ".svc"), ("0.38.0", ".svc")),
    ("kops adds no .svc", "error inside-call-proxied kube-apiserver", "hook.shop.svc", kops, ".corp.example", ".svc"),
    ("Cloud Director leaks", "error inside-call-proxied kube-scheduler", "api.k8s.corp.example", cloud_director, ".svc", LIST),
    ("OpenShift", "error inside-call-proxied crio", "10.30.0.5", openshift, ".corp.example", "10.30.0.0/16"),
    ("apt mirror", "error inside-call-proxied apt", "10.30.0.9", apt, "", 'Acquire::http::Proxy::10.30.0.9 "DIRECT";'),
    ("an API address of its own", "error inside-call-proxied shop/app", "10.30.0.100:6443",
     lambda bypass: pod({"KUBERNETES_SERVICE_HOST": "10.30.0.100", "KUBERNETES_SERVICE_PORT": "6443"} | variables(bypass)),
     LIST, "$(KUBERNETES_SERVICE_HOST)"),
    ("host and port apart", "warning inside-call-proxied shop/app", "search:9200",
     with_entry(lambda env: pod(env | {"ES_HOST": "search", "ES_PORT": "9200"})), "", "search"),
    ("its own namespace", "error inside-call-proxied shop/app", "cart.shop", calling("http://cart.shop"), "", "cart.shop"),
    ("link-local address", "error inside-call-proxied shop/app", "169.254.170.23", calling("http://169.254.170.23"), "", "169.254.170.23"),
    ("the API with another port", "error inside-call-proxied shop/app", "another port", with_list(), "10.96.0.1:6443", "10.96.0.1"),
    ("curl and a bare address", "error inside-call-proxied shop/app", "169.254.169.254",
     with_entry(script("ZONE=$(curl -s 169.254.169.254/latest/zone)")), "", "169.254.169.254"),
    ("a script's own variables", "error inside-call-proxied shop/app", "127.0.0.1:9200",
     probed('HOST=127.0.0.1; URL="${SCHEME:-https}://${HOST}:9200"; curl $URL'), variables(".svc"), variables()),
    ("curl as the entry point", "error entry-ignored shop/app", "10.30.0.5",
     lambda bypass: pod(variables(bypass), "curlimages/curl:7.79.1", args=["https://10.30.0.5"]), "10.0.0.0/8", "10.30.0.5"),
    ("the AWS CLI and the node's role", "warning inside-call-proxied shop/app", "169.254.169.254",
     with_entry(lambda env: on_aws(env, "amazon/aws-cli:2.15.0", args=["s3", "ls"])), "", "169.254.169.254"),
    ("Argo CD's default", "warning inside-call-proxied shop/app", "argocd-repo-server:8081",
     with_entry(lambda env: pod(env, "quay.io/argoproj/argocd:v2.8.4", args=["/usr/local/bin/argocd-server"])), "", "argocd-repo-server"),
    ("Longhorn's pods", "warning inside-call-proxied shop/app", "10.244.0.0/16",
     with_list("longhornio/longhorn-manager:v1.10.1", args=["daemon"]), "10.96.0.1", LIST),
    ("Velero's storage", "error inside-call-proxied shop/app", "10.30.0.9:9000", with_entry(velero), "", "10.30.0.9"),
    ("kapp-controller's older image", "error inside-call-proxied kapp-controller", "10.96.0.1",
     lambda bypass: kapp(("0.29.0", bypass), "ghcr.io/vmware-tanzu/carvel-kapp-controller"), ".svc", LIST),
    ("etcd peers in a variable", "error inside-call-proxied etcd", "10.30.0.2:2380",
     with_entry(lambda env: node(unit("etcd", *environment_lines(env | {"ETCD_INITIAL_CLUSTER": "a=https://10.30.0.1:2380,b=https://10.30.0.2:2380"})))),
     "", "10.30.0.0/24"),
    ("k3s and external etcd", "error inside-call-proxied k3s", "etcd.db.test", k3s({"datastore-endpoint": "https://etcd.db.test:2379"}), "", ".db.test"),
    ("k3s and OIDC", "error inside-call-proxied k3s", "10.30.0.20", k3s({"kube-apiserver-arg": ["oidc-issuer-url=https://10.30.0.20"]}), "", "10.30.0.20"),
    ("an issuer in a file", "error inside-call-proxied kube-apiserver", "10.30.0.20",
     configured("kube-apiserver", "authentication-config", {"jwt": [{"issuer": {"url": "https://10.30.0.20"}}]}), "", "10.30.0.20"),
    ("scheduler extender", "error inside-call-proxied kube-scheduler", "10.30.0.8",
     configured("kube-scheduler", "config", {"extenders": [{"urlPrefix": "http://10.30.0.8:32766/gpu"}]}), "", "10.30.0.8"),
    ("CNI under MicroK8s", "error inside-call-proxied containerd", "10.96.0.1", microk8s, ".svc", LIST),
    ("RKE2's own pull", "warning outside-call-direct rke2", "rke2-runtime",
     lambda prefix: node(unit("rke2-agent agent", "EnvironmentFile=/etc/p") | {"/etc/p": plain_lines(UPPER, prefix)}), "CONTAINERD_", ""),
    ("a role for a service account", "warning outside-call-direct shop/app", "sts.eu-west-1.amazonaws.com",
     lambda env: Cluster([deployment(env | {"AWS_REGION": "eu-west-1", "AWS_WEB_IDENTITY_TOKEN_FILE": "/t"})], [containerd(*GOOD)]), {}, UPPER),
    ("BusyBox's wget", "error variable-ignored shop/app", "BusyBox",
     lambda option: probed(f"wget {option} http://localhost:5000", "busybox:1.36")(variables()), "", "-Y off"),
    ("wget on Alpine", "warning variable-ignored shop/app", "BusyBox",
     lambda option: probed(f"wget {option} http://localhost:5000", "nginx:alpine")(variables()), "", "-Y off"),
    ("a shell's braces", "error entry-ignored shop/app", "{1..254}", calling("https://10.30.1.4"), "10.30.1.{1..254}", "10.30.1.0/24"),
    ("a comment after a list", "error list-syntax shop/app", "comment", with_list(), "10.96.0.1 # the API", "10.96.0.1"),
    ("defined too late", "error unexpanded-variable shop/app", "$(IP)",
     lambda first: pod(first | variables("10.96.0.1,$(IP)") | {"IP": HOST_IP, "AGENT": "http://$(IP):8126"}), {}, {"IP": HOST_IP}),
    ("all in one pair of quotes", "warning systemd-drops-line containerd", "one pair of quotes", with_lines,
     [f'Environment="HTTP_PROXY={PROXY} HTTPS_PROXY={PROXY} NO_PROXY={LIST}"'], GOOD),
    ("profile only", "warning outside-call-direct containerd", "/etc/profile.d/proxy.sh",
     lambda lines: node(containerd(*lines) | {"/etc/profile.d/proxy.sh": f"export https_proxy={PROXY}\n"}), [], GOOD),
    ("Python and a range", "warning entry-ignored shop/app", "python-urllib", with_list("python:3.12"), RANGE_ONLY, LIST),
    ("Python and a port", "warning client-dependent shop/app", "python-aiohttp",
     lambda env: pod(env | {"FEED": "https://github.com"}, "python:3.12"), variables(proxy="https://tls.corp.example:443"), variables()),
    ("wget and a range", "error entry-ignored shop/app", "10.96.7.7", script("until wget -q http://10.96.7.7/up; do sleep 1; done"),
     variables(), variables(f"{LIST},10.96.7.7")),
    ("curl and a star", "error entry-ignored shop/app", "*.svc", script("curl -f http://billing.finance.svc"),
     variables("*.svc"), variables(".svc")),
    ("entry with a scheme", "error entry-ignored containerd", "https://mirror.corp.example", mirror,
     "https://mirror.corp.example", "mirror.corp.example"),
    ("span of addresses", "error entry-ignored shop/app", "10.30.1.1-10.30.1.9", calling("https://10.30.1.4"),
     "10.30.1.1-10.30.1.9", "10.30.1.0/28"),
    ("bad range", "warning entry-ignored shop/app", "10.30.0.0/33", with_list(), f"{LIST},10.30.0.0/33", LIST),
    ("Java and a range", "error entry-ignored shop/app", "10.96.0.0/12", java(),
     f"{JAVA}-Dhttp.nonProxyHosts=10.96.0.0/12", f"{JAVA}-Dhttp.nonProxyHosts=10.96.*"),
    ("httpx and IPv6", "error entry-breaks-client shop/app", "fd00::/112",
     with_list("shop:1", annotations={"outroute.dev/client": "python-httpx"}), f"{LIST},fd00::/112", LIST),
    ("spaces", "error list-syntax shop/app", "spaces", with_list(), LIST.replace(",", " "), LIST),
    ("quotes in a list", "error list-syntax shop/app", '"10.96.0.1', with_list(), '"10.96.0.1,.svc"', "10.96.0.1,.svc"),
    ("wget and a space", "error list-syntax shop/app", "line break", script("wget http://billing/"),
     variables(".svc,billing\n"), variables(".svc,billing")),
    ("lists in conflict", "error case-conflict shop/app", "10.96.0.1",
     lambda upper: pod(variables() | {"NO_PROXY": upper}), NO_SERVICES, LIST),
    ("proxies in conflict", "warning case-conflict shop/app", "old.corp.example",
     lambda upper: pod(variables() | {"HTTPS_PROXY": upper}), "http://old.corp.example:80", PROXY),
    ("only HTTP_PROXY", "warning variable-ignored containerd", "HTTPS_PROXY", with_lines, GOOD[:1], GOOD),
    ("curl and upper case", "warning variable-ignored shop/app", "upper-case", script("curl http://github.com/"), UPPER, variables()),
    ("a list of the program's own", "warning own-setting shop/app", "DD_PROXY_NO_PROXY",
     lambda text: pod(variables() | {"DD_PROXY_NO_PROXY": text}, "gcr.io/datadoghq/agent:7.69.0"), ".svc", ".svc 10.244.0.0/16"),
    ("misspelt name", "error variable-ignored shop/app", "NOPROXY", lambda name: pod({"HTTPS_PROXY": PROXY, name: LIST}), "NOPROXY", "NO_PROXY"),
    ("Node not opted in", "warning variable-ignored shop/app", "NODE_USE_ENV_PROXY",
     lambda env: pod(variables() | env | {"FEED": "https://api.github.com"}, "node:26"), {}, {"NODE_USE_ENV_PROXY": "1"}),
    ("Java and variables", "warning variable-ignored shop/app", "Java does not read",
     lambda text: pod(variables() | {"JAVA_OPTS": text, "FEED": "https://api.github.com"}, "shop:1", token=False), "-Xmx1g", JAVA),
    ("Java's https list", "error variable-ignored shop/app", "https.nonProxyHosts", java(),
     f"{JAVA}-Dhttps.nonProxyHosts=10.*", f"{JAVA}-Dhttp.nonProxyHosts=10.*"),
    ("JAVA_OPTS without a script", "warning variable-ignored shop/app", "JAVA_OPTS",
     lambda name: java(name, command=["java"], token=False)(JAVA), "JAVA_OPTS", "JAVA_TOOL_OPTIONS"),
    ("a space stops the JVM", "error call-fails shop/app", "does not start", java(),
     f"{JAVA}-Dhttp.nonProxyHosts=10.*| *.svc", f"{JAVA}-Dhttp.nonProxyHosts=10.*|*.svc"),
    ("shell syntax in a pod", "error unexpanded-variable shop/app", "${KUBERNETES_SERVICE_HOST}", with_list(),
     "${KUBERNETES_SERVICE_HOST}", "$(KUBERNETES_SERVICE_HOST)"),
    ("reference in a ConfigMap", "error unexpanded-variable shop/app", "$(KUBERNETES_SERVICE_HOST)", from_config_map,
     "$(KUBERNETES_SERVICE_HOST)", "10.96.0.1"),
    ("token in an old kapp-controller", "error unexpanded-variable kapp-controller", "KAPPCTRL", kapp,
     ("0.29.0", "KAPPCTRL_KUBERNETES_SERVICE_HOST"), ("0.30.0", "KAPPCTRL_KUBERNETES_SERVICE_HOST")),
    ("reference in a unit", "error unexpanded-variable containerd", "$HTTP_PROXY", with_lines,
     [*GOOD, "Environment=HTTPS_PROXY=$HTTP_PROXY"], GOOD),
    ("newline in a Secret", "warning malformed-proxy shop/app", "line break", from_secret, f"{PROXY}\n", PROXY),
    ("quoted proxy", "error malformed-proxy containerd", "quotes", with_lines, [*GOOD, f"Environment='HTTPS_PROXY=\"{PROXY}\"'"], GOOD),
    ("slash in a password", "error malformed-proxy containerd", "%2F", with_proxy, CREDENTIALS_URL % "/x", CREDENTIALS_URL % "%2Fx"),
    ("doubled scheme", "error malformed-proxy containerd", "scheme", with_proxy, f"http://{PROXY}", PROXY),
    ("no scheme", "error malformed-proxy shop/app", "scheme",
     lambda proxy: pod(variables(proxy=proxy) | {"NODE_USE_ENV_PROXY": "1", "FEED": "https://api.github.com"}, "node:26"), PROXY[7:], PROXY),
    ("URL as Java's host", "error malformed-proxy shop/app", "bare host", java(token=False), f"-Dhttps.proxyHost={PROXY}", JAVA),
    ("TLS to a plain proxy", "warning proxy-scheme shop/app", "https://proxy.corp.example",
     lambda url: pod(UPPER | {"HTTPS_PROXY": url}), PROXY.replace("http", "https"), PROXY),
    ("loopback in a pod", "warning proxy-unreachable shop/app", "127.0.0.1:3128",
     lambda url: pod(variables(proxy=url)), "http://127.0.0.1:3128", PROXY),
    ("export in a file", "warning systemd-drops-line containerd", "export",
     lambda prefix: node(FROM_FILE | {"/etc/environment": plain_lines(UPPER, prefix)}), "export ", ""),
    ("no section", "warning systemd-drops-line containerd", "section",
     lambda head: node(unit("containerd") | {DROP_IN: "\n".join([head, *GOOD])}), "[service]", "[Service]"),
    ("unquoted space", "warning systemd-drops-line containerd", "NO_PROXY", with_lines,
     [*GOOD[:2], "Environment=NO_PROXY=localhost, .svc"], [*GOOD[:2], 'Environment="NO_PROXY=localhost, .svc"']),
    ("altered password", "warning systemd-drops-line containerd", "alters", with_lines,
     [f"Environment=HTTPS_PROXY={CREDENTIALS_URL % '%C3%A9'}"], [f"Environment=HTTPS_PROXY={CREDENTIALS_URL % '%%C3%%A9'}"]),
    ("no directive", "warning systemd-drops-line containerd", "HTTPS_PROXY", with_lines, [f"HTTPS_PROXY={PROXY}"], GOOD),
    ("misnamed folder", "warning file-not-read containerd", "containerd.d",
     lambda folder: node(unit("containerd") | {f"/etc/systemd/system/{folder}/a.conf": service_text(*GOOD)}), "containerd.d", "containerd.service.d"),
    ("SysV defaults", "warning file-not-read docker", "/etc/default/docker",
     lambda lines: node(unit("docker", *lines) | {"/etc/default/docker": plain_lines(UPPER, "export ")}), [], GOOD),
    ("the server's file on an agent", "warning file-not-read containerd", "rke2-server",
     lambda role: node(unit("rke2-agent agent", "EnvironmentFile=-/etc/default/rke2-agent") | {f"/etc/default/rke2-{role}": plain_lines(UPPER)}), "server", "agent"),
    ("daemon.json wins", "warning setting-overridden docker", "daemon.json", daemon_json, "localhost", LIST),
    ("a later reset", "warning setting-overridden containerd", "empty", with_lines, [*GOOD[:3], "Environment="], GOOD),
    ("twice in env", "error setting-overridden shop/app", "NO_PROXY",
     lambda last: pod({}, env=[{"name": n, "value": v} for n, v in (*UPPER.items(), ("NO_PROXY", last))]), ".svc", LIST),
    ("a star", "warning over-broad-bypass containerd", "`*`", lambda text: with_lines(environment_lines(variables(text))), "*", LIST),
    ("a public ending", "warning over-broad-bypass containerd", "`.io`",
     lambda text: with_lines(environment_lines(variables(text))), f"{LIST},.io", LIST),
    ("nodes one by one", "warning stale-node-list kube-apiserver", "10.20.0.13", api_server(),
     LIST.replace("10.20.0.0/24", "10.20.0.11,10.20.0.12,10.20.0.13"), LIST),
    ("huge list", "error list-too-long shop/app", "too long", with_list(), LIST + ",a-long-name.corp.example" * 6000, LIST),
    ("leak from boot commands", "warning inherited-proxy kube-apiserver", "kubeadm", cluster_api,
     [*RESTART, f"export HTTPS_PROXY={PROXY} NO_PROXY={LIST}"], [*RESTART, f"export HTTPS_PROXY={PROXY}", "unset HTTPS_PROXY"]),
    ("password in a ConfigMap", "warning credentials-exposed shop/app", "ConfigMap",
     lambda kind: Cluster([kubernetes(kind, "p", "shop", **{"data" if kind == "ConfigMap" else "stringData": variables(proxy=CREDENTIALS_URL % "")}),
                           deployment({}, envFrom=[{"configMapRef": {"name": "p"}} if kind == "ConfigMap" else {"secretRef": {"name": "p"}}])]), "ConfigMap", "Secret"),
    ("Secret in a static pod", "warning static-pod-reference kube-scheduler", "HTTPS_PROXY",
     lambda env: Cluster([static_pod("kube-scheduler", env)]), {"HTTPS_PROXY": {"secretKeyRef": {"name": "p", "key": "k"}}}, {}),
    ("daemon not restarted", "warning not-restarted containerd", "registry.k8s.io", running, {}, variables()),
    ("no restart at first boot", "warning not-restarted containerd", "restarts", cluster_api, [], RESTART),
    ("an odd node", "warning nodes-differ containerd", ".svc",
     lambda text: Cluster(nodes=[containerd(*environment_lines(variables(each))) for each in (LIST, LIST, text)]), LIST.replace(".svc,", ""), LIST),
    ("a thumbprint behind a proxy", "warning thumbprint-ignored shop/app", "vcenter.vendor.test", vcenter, "thumbprint: AB:CD", "caFile: /ca.pem"),
    ("only the init container", "warning proxy-on-sibling shop/app", "`main`", with_init, (variables(), {}), ({}, variables())),
    ("CA in one container", "warning ca-not-trusted shop/app", "proxy-ca", ca_for, ["main"], ["main", "prepare"]),
    ("drift", "warning policy-drift containerd", "10.30.0.0/16", by_policy, "10.31.0.0/16", "10.30.0.0/16"),
]]
# fmt: on
