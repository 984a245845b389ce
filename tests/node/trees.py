"""Nodes for `apply` to change, and a way to compare them to the byte."""

import os
import stat

from tests.lab.systemd import service
from tests.support import REPOSITORY

# Nodes that are broken as in public bug reports, where the folder that holds them lies beside the repository.
_SHARED = REPOSITORY.parent / "shared"
BROKEN_NODES = sorted(_SHARED.glob("cases/*/root")) + list(_SHARED.glob("lab/artefacts/root"))

OLD_PROXY = "http://bob:old%40secret@old.corp.example:8080"
MANIFESTS = "/etc/kubernetes/manifests"
API_SERVER = f"""\
# Tuned by hand, see the runbook.
apiVersion: v1
kind: Pod
metadata:
  name: kube-apiserver
  namespace: kube-system
spec:
  containers:
  - command:
    - kube-apiserver
    - --advertise-address=10.20.0.11
    - --service-cluster-ip-range=10.96.0.0/12
    env:
    - name: GOMAXPROCS  # Keep this.
      value: "4"
    - name: HTTPS_PROXY
      value: {OLD_PROXY}
    image: registry.k8s.io/kube-apiserver:v1.34.3
    name: kube-apiserver
  hostNetwork: true
"""
NODE = {
    "/usr/lib/systemd/system/containerd.service": service(),
    "/usr/lib/systemd/system/docker.service": service(),
    "/etc/environment": b'PATH="/usr/bin"\r\nGREETING=caf\xe9\nhttps_proxy=' + OLD_PROXY.encode(),
    "/etc/docker/daemon.json": f'{{\n  "debug": true,\n  "proxies": {{"https-proxy": "{OLD_PROXY}"}}\n}}\n',
    "/etc/dnf/dnf.conf": "[main]\ngpgcheck=1\nproxy=http://old.corp.example:8080\nproxy_password=old secret\n",
    f"{MANIFESTS}/kube-apiserver.yaml": API_SERVER,
}


def picture(root, with_state=True):
    """Every file, link and folder, with its mode, its owner and what it holds."""
    found = {}
    for folder, folders, files in os.walk(root):
        for path in (f"{folder}/{name}" for name in (*folders, *files)):
            status, name = os.lstat(path), path.removeprefix(str(root))
            content = None
            if stat.S_ISLNK(status.st_mode):
                content = os.readlink(path)  # noqa: PTH115
            elif stat.S_ISREG(status.st_mode):
                content = (root / name[1:]).read_bytes()
            if with_state or not f"{name}/".startswith("/var/"):
                found[name] = (status.st_mode, status.st_uid, status.st_gid, content)
    return found
