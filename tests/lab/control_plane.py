"""A control plane that real kubeadm set up, with its static pods run as plain processes."""

import yaml

from tests.lab.node import ADDRESS, wait_for
from tests.lab.programs import need

MANIFESTS = "/etc/kubernetes/manifests"
KUBECONFIG = "/etc/kubernetes/super-admin.conf"


def kubeadm_config(node, api_version="v1beta4", **cluster):
    """The documents of a kubeadm configuration for this node."""
    group = {"apiVersion": f"kubeadm.k8s.io/{api_version}"}
    init = {
        "kind": "InitConfiguration",
        "localAPIEndpoint": {"advertiseAddress": ADDRESS},
        "nodeRegistration": {"name": "cp1", "criSocket": "unix:///run/containerd/containerd.sock"},
    }
    cluster = {
        "kind": "ClusterConfiguration",
        # Without a version kubeadm would ask the internet for one.
        "kubernetesVersion": node.run(need("kubeadm"), "version", "-o", "short").stdout.strip(),
        "controlPlaneEndpoint": "api.corp.example:6443",
        "networking": {"serviceSubnet": "10.96.0.0/12", "podSubnet": "10.244.0.0/16"},
        **({"encryptionAlgorithm": "ECDSA-P256"} if api_version == "v1beta4" else {}),
        **cluster,
    }
    return [group | init, group | cluster]


def static_pod(node, name):
    return yaml.safe_load(node.path(f"{MANIFESTS}/{name}.yaml").read_text())["spec"]["containers"][0]


def static_pod_env(node, name):
    return {variable["name"]: variable.get("value", "") for variable in static_pod(node, name).get("env") or []}


class ControlPlane:
    def __init__(self, node):
        self.node = node
        self.config = node.folder / "kubeadm.yaml"
        self.config.write_text(yaml.safe_dump_all(kubeadm_config(node)))
        for phase in ("certs all", "kubeconfig all", "etcd local", "control-plane all"):
            node.run("kubeadm", "init", "phase", *phase.split(), "--config", self.config)
        # etcd 3.4 does not know two of the flags that kubeadm writes.
        self._start("etcd", ["--unsafe-no-fsync"], without=("--feature-gates", "--watch-progress-notify-interval"))
        self.api_server = None
        self.start_api_server()
        self.apply({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "default"}})

    def _start(self, name, flags=(), without=()):
        need(name)
        command = [word for word in static_pod(self.node, name)["command"] if word.partition("=")[0] not in without]
        return self.node.start(name, *command, *flags, env=static_pod_env(self.node, name))

    def start_api_server(self, *flags):
        """Start it, or start it again, as its manifest now says."""
        if self.api_server:
            self.api_server.stop()
        self.api_server = self._start("kube-apiserver", flags)
        self.api_server.wait_for(lambda: self.kubectl("get", "--raw", "/readyz", check=False).returncode == 0)
        self.api_server.wait_for(lambda: self.kubectl("get", "service", "kubernetes", check=False).returncode == 0)

    def start_controller_manager(self):
        flags = ["--leader-elect=false", f"--flex-volume-plugin-dir={self.node.folder}/flex"]
        return self._start("kube-controller-manager", flags)

    def kubectl(self, *arguments, **options):
        return self.node.run(
            need("kubectl"), "--kubeconfig", KUBECONFIG, "--request-timeout=30s", *arguments, **options
        )

    def apply(self, *objects):
        return self.kubectl("apply", "-f", "-", input=yaml.safe_dump_all(objects))

    def wait_for_crds(self):
        """`kubectl wait` gives up on a definition so new that it has no conditions, so it is asked again."""
        command = ("wait", "--for=condition=Established", "crd", "--all")
        wait_for(lambda: self.kubectl(*command, check=False).returncode == 0, "the CRDs to be established")

    def forward(self, address, port, to):
        """Stand in for kube-proxy: calls to this Service address reach `to`, an address:port."""
        self.node.run("ip", "addr", "replace", f"{address}/32", "dev", "lo")
        rule = f"ip daddr {address} tcp dport {port} dnat to {to}"
        chain = f"chain output {{ type nat hook output priority -100; {rule}; }}"
        self.node.run(need("nft"), "-f", "-", input=f"table ip lab {{\n{chain}\n}}\n")
