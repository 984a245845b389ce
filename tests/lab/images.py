"""Container images made from this machine's programs, and a registry on the outside of a node that serves them."""

import hashlib
import json
import platform
import re
import subprocess
import tarfile
from io import BytesIO
from pathlib import Path

from tests.lab.node import OUTSIDE_ADDRESS
from tests.lab.programs import need

REGISTRY = "registry.outside.example"


class Link(str):
    """The target of a symbolic link."""


def _libraries(*programs):
    """The shared libraries that these need, as the files of an image."""
    listing = subprocess.run([need("ldd"), *programs], capture_output=True, text=True).stdout
    return {path: Path(path) for path in re.findall(r"(/\S+) \(0x", listing)}


def program(name, folder="/bin"):
    # Kubernetes' programs need no library but do need the loader, which ldd lists only beside one.
    return {f"{folder}/{name}": Path(need(name)), **_libraries(need(name), need("true"))}


def busybox():
    return program("busybox") | {f"/bin/{name}": Link("busybox") for name in ("sh", "sleep", "env", "cat")}


class Registry:
    """Serves each image under every tag, with TLS. Its certificate is its own CA."""

    def __init__(self, node):
        self._folder = node.folder / "images"
        self._folder.mkdir()
        self.certificate = node.certificate("registry", f"DNS:{REGISTRY}")
        node.serve("images", OUTSIDE_ADDRESS, 443, self.certificate, outside=True)
        self.add("pause", busybox(), Entrypoint=["sleep", "inf"])

    def add(self, name, files, **config):
        """`files` maps each path to a Path to copy, a Link, or the text of a script. Returns the image's name."""
        layer = self._blob("layer.v1.tar", _archive(files))
        config = {
            "architecture": {"x86_64": "amd64", "aarch64": "arm64"}[platform.machine()],
            "os": "linux",
            "config": {"Env": ["PATH=/bin"], **config},
            "rootfs": {"type": "layers", "diff_ids": [layer["digest"]]},
        }
        config = self._blob("config.v1+json", json.dumps(config).encode())
        manifest = json.dumps({"schemaVersion": 2, "config": config, "layers": [layer]})
        (self._folder / name).write_text(manifest)
        return f"{REGISTRY}/{name}:1"

    def _blob(self, kind, content):
        digest = f"sha256:{hashlib.sha256(content).hexdigest()}"
        (self._folder / digest).write_bytes(content)
        return {"mediaType": f"application/vnd.oci.image.{kind}", "digest": digest, "size": len(content)}


def _archive(files):
    content = BytesIO()
    with tarfile.open(fileobj=content, mode="w") as archive:
        for path, source in files.items():
            entry = tarfile.TarInfo(path.lstrip("/"))
            entry.mode = 0o755
            if isinstance(source, Link):
                entry.type, entry.linkname = tarfile.SYMTYPE, source
                archive.addfile(entry)
            else:
                data = source.read_bytes() if isinstance(source, Path) else source.encode()
                entry.size = len(data)
                archive.addfile(entry, BytesIO(data))
    return content.getvalue()
