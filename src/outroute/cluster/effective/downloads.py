"""Where a node is told to fetch images and packages from."""

import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from outroute.cluster.effective.docker import DAEMON_JSON, line_of, read_json
from outroute.cluster.images import registry_of
from outroute.cluster.manifest import embedded_documents
from outroute.cluster.process import Process
from outroute.cluster.tree import Tree
from outroute.formats.dnf_conf import parse_dnf_conf
from outroute.formats.untyped import list_at, mapping_at, text_at, texts_at
from outroute.location import Location
from outroute.routing.destination import Destination

Found = tuple[Destination, Location]
_EVERY_REGISTRY = ("*", "_default")


@dataclass
class Mirrors:
    hosts: dict[Destination, Location] = field(default_factory=dict)
    _mirrored: set[str] = field(default_factory=set)

    def add(self, registry: str, url: str, tree: Tree, path: str) -> None:
        if mirror := Destination.parse_or_none(url):
            self.hosts.setdefault(mirror, tree.locate(path, line_of(tree, path, url)))
            upstream = registry_of(f"{registry}/")
            self._mirrored.add("*" if registry in _EVERY_REGISTRY else upstream.host if upstream else "")

    def stand_in_for(self, registry: Destination) -> bool:
        """Whether the registry itself is only a last resort."""
        return "*" in self._mirrored or registry.host in self._mirrored


def registry_mirrors(tree: Tree, runtime: str) -> Mirrors:
    mirrors = Mirrors()
    readers = {"containerd": _containerd, "docker": _docker, "crio": _crio}
    for registry, url, path in readers[runtime](tree):
        mirrors.add(registry, url, tree, path)
    return mirrors


def _toml(tree: Tree, path: str) -> dict[str, Any]:
    try:
        return tomllib.loads(tree.read(path) or "")
    except (ValueError, RecursionError):
        return {}


def _containerd(tree: Tree) -> Iterator[tuple[str, str, str]]:
    main = "/etc/containerd/config.toml"
    tables = [(mapping_at(plugin, "registry"), main) for plugin in mapping_at(_toml(tree, main), "plugins").values()]
    stated = [part.rstrip("/") for table, _ in tables for part in text_at(table, "config_path").split(":") if part]
    for directory in stated or ["/etc/containerd/certs.d"]:
        for registry in tree.names(directory):
            path = f"{directory}/{registry}/hosts.toml"
            config = _toml(tree, path)
            urls = [*mapping_at(config, "host")] or [text_at(config, "server")]
            yield from ((registry, url, path) for url in urls)
    for path in ("/etc/rancher/k3s/registries.yaml", "/etc/rancher/rke2/registries.yaml"):
        tables += [(config, path) for config, _ in embedded_documents(tree.read(path), path)]
    for table, path in tables:
        for registry, mirror in mapping_at(table, "mirrors").items():
            yield from ((str(registry), url, path) for url in texts_at(mirror, "endpoint"))


def _docker(tree: Tree) -> Iterator[tuple[str, str, str]]:
    return (("docker.io", url, DAEMON_JSON) for url in texts_at(read_json(tree, DAEMON_JSON), "registry-mirrors"))


def _crio(tree: Tree) -> Iterator[tuple[str, str, str]]:
    main = "/etc/containers/registries.conf"
    for path in (main, *(f"{main}.d/{name}" for name in tree.names(f"{main}.d") if name.endswith(".conf"))):
        for registry in list_at(_toml(tree, path), "registry"):
            name = (text_at(registry, "prefix") or text_at(registry, "location")).partition("/")[0]
            yield from ((name, text_at(mirror, "location"), path) for mirror in list_at(registry, "mirror"))
            if text_at(registry, "location").partition("/")[0] not in ("", name):
                yield name, text_at(registry, "location"), path


def private_registries(tree: Tree) -> Iterator[Found]:
    """The registries that Docker is told to trust, which shows that they are in use."""
    for text in texts_at(read_json(tree, DAEMON_JSON), "insecure-registries"):
        if registry := _registry(text):
            yield registry, tree.locate(DAEMON_JSON, line_of(tree, DAEMON_JSON, text))


def registries_in_flags(process: Process) -> Iterator[Found]:
    """dockerd takes each of these flags any number of times."""
    for text in re.findall(r"--(?:registry-mirror|insecure-registry)[= ](\S+)", " ".join(process.arguments)):
        if registry := _registry(text):
            yield registry, process.location


def _registry(text: str) -> Destination | None:
    """None for a range, which names no registry."""
    return None if re.search(r"/\d+$", text) else Destination.parse_or_none(text)


def apt_sources(tree: Tree) -> Iterator[Found]:
    parts = [f"/etc/apt/sources.list.d/{name}" for name in tree.names("/etc/apt/sources.list.d")]
    for path in ("/etc/apt/sources.list", *(part for part in parts if part.endswith((".list", ".sources")))):
        for number, line in enumerate((tree.read(path) or "").split("\n"), 1):
            if line.lstrip().startswith(("deb", "URIs:")):
                sources = map(Destination.parse_or_none, re.findall(r"(?<!\S)https?://\S+", line))
                yield from ((source, tree.locate(path, number)) for source in sources if source)


def dnf_sources(tree: Tree) -> Iterator[Found]:
    """A repository with a `proxy` of its own does not go by the main one, and is left out."""
    for path in (f"/etc/yum.repos.d/{name}" for name in tree.names("/etc/yum.repos.d") if name.endswith(".repo")):
        options = list(parse_dnf_conf(tree.read(path) or ""))
        apart = {
            s for s, option in options if option.name == "proxy" or (option.name, option.value) == ("enabled", "0")
        }
        for section, option in options:
            is_source = option.name in ("baseurl", "metalink", "mirrorlist") and section not in apart
            if is_source and (source := Destination.parse_or_none(option.value.partition(" ")[0])):
                yield source, tree.locate(path, option.line)
