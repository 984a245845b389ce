"""Cluster API and kops objects for tests, and ways to look at what inject made of them."""

import base64
import gzip

import pytest
import yaml

from tests.support import REPOSITORY

UPSTREAM = REPOSITORY.parent / "shared/upstream"
CERTIFICATE_BODY = base64.encodebytes(b"\x30\x82\x01\x00" + bytes(range(256))).decode()
CERTIFICATE = f"-----BEGIN CERTIFICATE-----\n{CERTIFICATE_BODY}-----END CERTIFICATE-----\n"
NODES = {"nodeCIDRs": ["10.20.0.0/22"]}
KOPS_WIDE = (
    *("bootstrap", "shell", "systemd", "apt", "containerd", "kubelet"),
    *("control-plane", "etcd", "kops-controller", "dns-controller"),
)


def upstream(name):
    if not (UPSTREAM / name).exists():
        pytest.skip("the upstream files are not beside this checkout")
    return UPSTREAM / name


def cluster_api(api="v1beta1", *, version="v1.34.3", endpoint=None, annotations=None, **config):
    """A Cluster, its KubeadmControlPlane and a KubeadmConfigTemplate. `config` goes into both."""
    metadata = {"name": "shop", "namespace": "default"}
    network = {"pods": {"cidrBlocks": ["10.244.0.0/16"]}, "services": {"cidrBlocks": ["10.96.0.0/12"]}}
    cluster = {"clusterNetwork": network}
    if endpoint:
        cluster["controlPlaneEndpoint"] = {"host": endpoint, "port": 6443}
    group, template = "infrastructure.cluster.x-k8s.io", {"kind": "VSphereMachineTemplate", "name": "shop"}
    if api == "v1beta1":
        machines = {"infrastructureRef": {"apiVersion": f"{group}/v1beta1", **template}}
    else:
        machines = {"spec": {"infrastructureRef": {"apiGroup": group, **template}}}
    config = {"preKubeadmCommands": ["echo theirs"], **config}
    worker = {key: value for key, value in config.items() if key not in ("clusterConfiguration", "initConfiguration")}
    return [
        {
            "apiVersion": f"cluster.x-k8s.io/{api}",
            "kind": "Cluster",
            "metadata": metadata | ({"annotations": annotations} if annotations else {}),
            "spec": cluster,
        },
        {
            "apiVersion": f"controlplane.cluster.x-k8s.io/{api}",
            "kind": "KubeadmControlPlane",
            "metadata": metadata,
            "spec": {"version": version, "machineTemplate": machines, "kubeadmConfigSpec": config},
        },
        {
            "apiVersion": f"bootstrap.cluster.x-k8s.io/{api}",
            "kind": "KubeadmConfigTemplate",
            "metadata": metadata,
            "spec": {"template": {"spec": worker}},
        },
    ]


def kops(**spec):
    """A Cluster on AWS and one InstanceGroup."""
    name = "shop.k8s.example.com"
    spec = {
        "cloudProvider": "aws",
        "kubernetesVersion": "1.32.4",
        "networkCIDR": "10.40.0.0/16",
        "nonMasqueradeCIDR": "100.64.0.0/10",
        "subnets": [{"name": "a", "zone": "eu-west-1a", "cidr": "10.40.32.0/19", "type": "Private"}],
        **spec,
    }
    group = {"name": "nodes", "labels": {"kops.k8s.io/cluster": name}}
    return [
        {"apiVersion": "kops.k8s.io/v1alpha2", "kind": "Cluster", "metadata": {"name": name}, "spec": spec},
        {"apiVersion": "kops.k8s.io/v1alpha2", "kind": "InstanceGroup", "metadata": group, "spec": {"role": "Node"}},
    ]


def as_text(objects):
    return objects if isinstance(objects, str) else "---\n".join(yaml.safe_dump(o, sort_keys=False) for o in objects)


def run_inject(work, policy, objects, *arguments):
    return work.run("inject", policy, *arguments, input=as_text(objects))


def injected(work, policy, objects, *arguments):
    """The objects after an inject that must succeed, and that must change nothing when it runs again."""
    result = run_inject(work, policy, objects, *arguments)
    assert result.exit_code == 0, result.stderr
    assert run_inject(work, policy, result.stdout, *arguments).stdout == result.stdout
    return list(filter(None, yaml.safe_load_all(result.stdout)))


def bootstrap_configs(objects):
    """The control plane's, then the workers'."""
    by_kind = {each["kind"]: each.get("spec") for each in objects}
    return by_kind["KubeadmControlPlane"]["kubeadmConfigSpec"], by_kind["KubeadmConfigTemplate"]["template"]["spec"]


def contents(entries, secret=None):
    """The text of each of Cluster API's `files` or cloud-init's `write_files`, by path."""
    found = {}
    for entry in entries:
        if "contentFrom" in entry:
            assert entry["contentFrom"]["secret"]["name"] == secret["metadata"]["name"]
            data = base64.b64decode(secret["data"][entry["contentFrom"]["secret"]["key"]])
        else:
            data = entry["content"].encode()
        if encoding := entry.get("encoding"):
            data = gzip.decompress(base64.b64decode(data)) if encoding.startswith("gz") else base64.b64decode(data)
        found[entry["path"]] = data.decode()
    return found


def variables(text):
    return dict(line.replace("'", "").split("=", 1) for line in text.splitlines() if not line.startswith("#"))
