"""containerd: its mirrors, MicroK8s' copy of it, and the one that k3s and RKE2 start."""

from collections.abc import Iterator

from outroute.cluster.calls.call import Call
from outroute.cluster.effective.node import unit_process
from outroute.cluster.effective.units import read_unit
from outroute.cluster.effective.unread import variables_in
from outroute.cluster.facts import Facts
from outroute.cluster.hooks import Hook
from outroute.cluster.inventory import Inventory
from outroute.cluster.manifest import embedded_documents
from outroute.cluster.process import Process, Setting, UnreadFile
from outroute.cluster.tree import Tree, files_in, read_toml
from outroute.formats.environment_file import parse_etc_environment
from outroute.formats.untyped import mapping_at, text_at, texts_at
from outroute.programs.hooks.runtime import Mirror, learn_from_runtime, runtime_calls
from outroute.programs.model import Program

CONFIG = "/etc/containerd/config.toml"
_MICROK8S_UNIT = "snap.microk8s.daemon-containerd"
MICROK8S_ARGUMENTS = "/var/snap/microk8s/current/args"
_MICROK8S_VARIABLES = f"{MICROK8S_ARGUMENTS}/containerd-env"


def _find(program: Program, tree: Tree) -> Iterator[Process]:
    if unit := read_unit(tree, _MICROK8S_UNIT):
        # Its start script sources this file.
        for assignment in parse_etc_environment(tree.read(_MICROK8S_VARIABLES) or ""):
            unit.assign(assignment.name, Setting(assignment.value, tree.locate(_MICROK8S_VARIABLES, assignment.line)))
        yield unit_process(program, unit, tree)


def learn_from_containerd(facts: Facts, process: Process) -> None:
    if process.tree:
        learn_from_runtime(
            facts, "containerd", process.tree, [CONFIG, f"{MICROK8S_ARGUMENTS}/containerd-template.toml"]
        )


def containerd_mirrors(tree: Tree, file: str = CONFIG, *, is_embedded: bool = False) -> Iterator[Mirror]:
    main = read_toml(tree, file)
    tables = [(mapping_at(plugin, "registry"), file) for plugin in mapping_at(main, "plugins").values()]
    stated = [part.rstrip("/") for table, _ in tables for part in text_at(table, "config_path").split(":") if part]
    # Version 3 of the file is containerd 2's, which has this default. Before, hosts.toml needs a `config_path`.
    has_default = is_embedded or not main or main.get("version") == 3 or "imports" in main
    default = ["/etc/containerd/certs.d"] if has_default and file == CONFIG else []
    for directory in [*(stated or default), f"{MICROK8S_ARGUMENTS}/certs.d"]:
        for registry in tree.names(directory):
            yield from _hosts_file(tree, registry, f"{directory}/{registry}/hosts.toml")
    for path in ("/etc/rancher/k3s/registries.yaml", "/etc/rancher/rke2/registries.yaml"):
        tables += [(config, path) for config, _ in embedded_documents(tree.read(path), path)]
    for table, path in tables:
        for registry, mirror in mapping_at(table, "mirrors").items():
            yield from ((str(registry), url, path) for url in texts_at(mirror, "endpoint"))


def _hosts_file(tree: Tree, registry: str, path: str) -> Iterator[Mirror]:
    """A mirror that cannot resolve tags leaves that to the server, so it stands in for nothing."""
    config = read_toml(tree, path)
    resolves = False
    for url, host in mapping_at(config, "host").items():
        can_resolve = "resolve" in (texts_at(host, "capabilities") or ["resolve"])
        resolves |= can_resolve
        yield registry if can_resolve else "", url, path
    if not resolves:
        yield registry, text_at(config, "server"), path


def _calls(process: Process, calls: list[Call], inventory: Inventory) -> list[Call]:
    mirrors = containerd_mirrors(process.tree, is_embedded=bool(process.embedded_in)) if process.tree else ()
    return runtime_calls(process, calls, inventory, list(mirrors))


def _unread_files(process: Process, tree: Tree) -> Iterator[UnreadFile]:
    why = f"{process.unit} starts a containerd of its own, not containerd.service"
    advice = f"Copy it to /etc/systemd/system/{process.unit}.service.d/."
    for path in files_in(tree, "/etc/systemd/system/containerd.service.d") if process.embedded_in else ():
        yield UnreadFile(path, why, advice, variables_in(tree, path), is_meant_for_it=False)


HOOK = Hook(find=_find, learn=learn_from_containerd, calls=_calls, unread_files=_unread_files)
