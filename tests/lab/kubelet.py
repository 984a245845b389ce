"""A real kubelet, containerd and kube-proxy on a lab node. The node must belong to a user who is not root."""

import json
import sys
from pathlib import Path

from tests.lab.control_plane import KUBECONFIG
from tests.lab.images import REGISTRY, Link
from tests.lab.node import ADDRESS, wait_for
from tests.lab.programs import need

# Nothing is copied into an image. Every container has these mounted, so it has a shell, curl and this very outroute.
_LIBRARIES = [path for path in sys.path if Path(path, "outroute").is_dir() or path.endswith("site-packages")]
_MOUNTS = {"/usr": "/usr", "/opt/python": sys.base_prefix}
_MOUNTS |= {f"/opt/libraries/{index}": path for index, path in enumerate(_LIBRARIES)}
_PYTHON = f"/opt/python/bin/python{sys.version_info.major}.{sys.version_info.minor}"
_ENV = [
    "PATH=/opt/outroute/bin:/usr/bin",
    "LD_LIBRARY_PATH=/opt/python/lib",
    f"PYTHONPATH={':'.join(path for path in _MOUNTS if 'libraries' in path)}",
]
_FILES = {f"/{folder}": Link(f"usr/{folder}") for folder in ("bin", "lib", "lib64")} | {
    "/etc/ssl/certs/ca-certificates.crt": Path("/etc/ssl/certs/ca-certificates.crt"),
    "/opt/outroute/bin/python3": Link(_PYTHON),
    "/opt/outroute/bin/python": Link(_PYTHON),
    "/opt/outroute/bin/outroute": f"#!{_PYTHON}\nfrom outroute.cli.main import main\nmain()\n",
}

_CONTAINERD = f"""
version = 2
disabled_plugins = ["io.containerd.internal.v1.opt", "io.containerd.snapshotter.v1.aufs"]
[plugins."io.containerd.grpc.v1.cri"]
disable_cgroup = true
disable_apparmor = true
restrict_oom_score_adj = true
sandbox_image = "{REGISTRY}/pause:1"
cni = {{bin_dir = "/usr/lib/cni", conf_dir = "/run/lab/cni"}}
[plugins."io.containerd.grpc.v1.cri".containerd]
snapshotter = "native"
runtimes.runc = {{runtime_type = "io.containerd.runc.v2", base_runtime_spec = "/run/lab/spec.json"}}
"""
_NETWORK = {"type": "bridge", "isDefaultGateway": True, "ipam": {"type": "host-local", "subnet": "10.244.0.0/24"}}
_MASQUERADE = """table ip pods {
  chain out { type nat hook postrouting priority 100; oifname eth0 masquerade; }
}
"""
_KUBELET = {
    "apiVersion": "kubelet.config.k8s.io/v1beta1",
    "kind": "KubeletConfiguration",
    "featureGates": {"KubeletInUserNamespace": True},
    "cgroupsPerQOS": False,
    "enforceNodeAllocatable": [],
    "failSwapOn": False,
    "localStorageCapacityIsolation": False,
    "makeIPTablesUtilChains": False,
    "evictionHard": {"memory.available": "1Mi"},
    "imageGCHighThresholdPercent": 100,
    "volumePluginDir": "/run/lab/flex",
    "syncFrequency": "3s",  # How soon a changed Secret reaches a pod's files.
    "authorization": {"mode": "AlwaysAllow"},
    "authentication": {"x509": {"clientCAFile": "/etc/kubernetes/pki/ca.crt"}},
}


def add_images(registry):
    """Returns the names of an image for applications, and of one that is laid out as the Containerfile's."""
    application = registry.add("application", _FILES, Env=_ENV)
    return application, registry.add("outroute", _FILES, Env=_ENV, User="65532:65532", Entrypoint=["outroute"])


def start_kubelet(plane, containerd_env, static_pods):
    node = plane.node
    is_real_root = node.run("test", "-w", "/proc/sys/vm/overcommit_memory", check=False).returncode == 0
    assert not is_real_root, "as root, the kubelet would change this machine's kernel settings; use `make pods`"

    spec = json.loads(node.run(need("ctr"), "oci", "spec").stdout)
    del spec["process"]["rlimits"]
    spec["mounts"] += [
        {"destination": inside, "source": source, "type": "bind", "options": ["rbind", "ro"]}
        for inside, source in _MOUNTS.items()
    ]
    node.run("mkdir", "-p", "/run/lab/cni")
    for name, text in {
        "spec.json": json.dumps(spec),
        "containerd.toml": _CONTAINERD,
        "cni/lab.conflist": json.dumps({"cniVersion": "0.4.0", "name": "lab", "plugins": [_NETWORK]}),
        "kubelet.json": json.dumps(_KUBELET | {"staticPodPath": str(static_pods)}),
    }.items():
        node.path(f"/run/lab/{name}").write_text(text)
    node.run("sh", "-ec", "mount --make-rshared /var/lib; mount --make-rshared /run; sysctl -w net.ipv4.ip_forward=1")
    node.run("ip", "route", "add", "10.96.0.0/12", "dev", "eth0")
    node.run(need("nft"), "-f", "-", input=_MASQUERADE)

    containerd = node.start("containerd", need("containerd"), "--config=/run/lab/containerd.toml", env=containerd_env)
    containerd.wait_for(lambda: "Start streaming server" in containerd.log)
    node.start(
        *("kube-proxy", need("kube-proxy"), f"--kubeconfig={KUBECONFIG}", "--proxy-mode=nftables"),
        *("--feature-gates=KubeletInUserNamespace=true", "--conntrack-max-per-core=0", "--oom-score-adj=1000"),
        *("--conntrack-tcp-timeout-established=0", "--conntrack-tcp-timeout-close-wait=0"),
    )
    kubelet = node.start(
        *("kubelet", need("kubelet"), "--config=/run/lab/kubelet.json", f"--node-ip={ADDRESS}"),
        "--kubeconfig=/etc/kubernetes/kubelet.conf",
    )
    kubelet.wait_for(lambda: " Ready" in plane.kubectl("get", "node", "cp1", check=False).stdout)
    wait_for(lambda: "10.96.0.1" in node.run("nft", "list", "ruleset").stdout, "kube-proxy's rules")
