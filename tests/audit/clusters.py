"""Small clusters and nodes to audit."""

from dataclasses import dataclass, field

from tests import support
from tests.support import PROXY

FACTS = support.FACTS | {"controlPlaneEndpoint": "api.k8s.corp.example:6443"}
LIST = "localhost,127.0.0.1,10.96.0.1,10.96.0.0/12,10.244.0.0/16,10.20.0.0/24,.svc,.cluster.local,.k8s.corp.example"
DROP_IN = "/etc/systemd/system/containerd.service.d/proxy.conf"
GO_IMAGE = "registry.k8s.io/some/controller:v1"


@dataclass
class Cluster:
    objects: list = field(default_factory=list)
    nodes: list = field(default_factory=list)  # The files of each.
    policy: dict | None = None
    has_basics: bool = True


def kubernetes(kind, name, namespace=None, api="v1", **fields):
    metadata = {"name": name} | ({"namespace": namespace} if namespace else {})
    return {"apiVersion": api, "kind": kind, "metadata": metadata, **fields}


def node_object(number, **spec):
    addresses = [{"type": "InternalIP", "address": f"10.20.0.{number}"}]
    return kubernetes("Node", f"node-{number}.k8s.corp.example", spec=spec, status={"addresses": addresses})


BASICS = [
    kubernetes("Service", "kubernetes", "default", spec={"clusterIP": "10.96.0.1"}),
    kubernetes("Service", "billing", "finance", spec={"clusterIP": "10.96.7.7"}),
    *(node_object(number) for number in (11, 12, 13)),
    {
        "apiVersion": "kubeadm.k8s.io/v1beta4",
        "kind": "ClusterConfiguration",
        "kubernetesVersion": "v1.31.0",
        "controlPlaneEndpoint": "api.k8s.corp.example:6443",
        "networking": {"serviceSubnet": "10.96.0.0/12", "podSubnet": "10.244.0.0/16"},
    },
]


def variables(bypass=LIST, proxy=PROXY):
    upper = {"HTTP_PROXY": proxy, "HTTPS_PROXY": proxy, "NO_PROXY": bypass}
    return upper | {name.lower(): value for name, value in upper.items()}


def env_list(env):
    return [{"name": n, "value": v} if isinstance(v, str) else {"name": n, "valueFrom": v} for n, v in env.items()]


def deployment(env, /, image=GO_IMAGE, *, name="app", kind="Deployment", annotations=None, token=True, **container):
    spec = {"containers": [{"name": "main", "image": image, "env": env_list(env), **container}]}
    template = {"metadata": {"labels": {"app": name}, "annotations": annotations or {}}, "spec": spec}
    spec |= {"automountServiceAccountToken": token, "serviceAccountName": name}
    return kubernetes(kind, name, "shop", "apps/v1", spec={"template": template})


def static_pod(name, env, *flags):
    container = {"name": name, "image": f"registry.k8s.io/{name}:v1.31.0", "command": [name, *flags]}
    return kubernetes("Pod", name, "kube-system", spec={"containers": [container | {"env": env_list(env)}]})


def unit(program, *lines):
    return {f"/usr/lib/systemd/system/{program.split()[0]}.service": service_text(f"ExecStart=/bin/{program}", *lines)}


def service_text(*lines):
    return "\n".join(["[Service]", *lines, ""])


def environment_lines(env):
    return [f'Environment="{name}={value}"' for name, value in env.items()]


def plain_lines(env, prefix=""):
    return "".join(f"{prefix}{name}={value}\n" for name, value in env.items())


def containerd(*lines):
    return unit("containerd") | {DROP_IN: service_text(*lines)}


def kubeconfig(server):
    return {"apiVersion": "v1", "kind": "Config", "clusters": [{"name": "c", "cluster": {"server": server}}]}


def sources(work, cluster, name="cluster"):
    """Write a cluster, and return the options that name it."""
    objects = [*(BASICS if cluster.has_basics else ()), *cluster.objects]
    options = ["-f", work.write(f"{name}.yaml", *objects)] if objects else []
    for index, files in enumerate(cluster.nodes):
        options += ["--root", work.tree(files, f"{name}-{index}")]
    return options


def audit(work, cluster, *options, name="cluster"):
    policy = ["--policy", work.write(f"{name}-policy.yaml", cluster.policy)] if cluster.policy else []
    return work.json("audit", *sources(work, cluster, name), *policy, *options)
