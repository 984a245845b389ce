"""CRI-O: its pause image, and the mirrors in registries.conf."""

from collections.abc import Iterator

from outroute.cluster.calls.call import Call
from outroute.cluster.facts import Facts
from outroute.cluster.hooks import Hook
from outroute.cluster.inventory import Inventory
from outroute.cluster.process import Process
from outroute.cluster.tree import Tree, files_in, read_toml
from outroute.formats.untyped import dig, list_at, text_at
from outroute.programs.hooks.runtime import Mirror, learn_from_runtime, runtime_calls
from outroute.programs.images import registry_of


def _mirrors(tree: Tree, by_tag: set[str]) -> Iterator[Mirror]:
    """A mirror for digests alone does not stand in for a registry from which an image is pulled by its tag."""
    main = "/etc/containers/registries.conf"
    for path in (main, *(f"{main}.d/{name}" for name in tree.names(f"{main}.d") if name.endswith(".conf"))):
        for registry in list_at(read_toml(tree, path), "registry"):
            name = (text_at(registry, "prefix") or text_at(registry, "location")).partition("/")[0]
            for mirror in list_at(registry, "mirror"):
                needs_digest = (
                    dig(registry, "mirror-by-digest-only") or dig(mirror, "pull-from-mirror") == "digest-only"
                )
                is_partial = needs_digest and str(registry_of(f"{name}/")) in by_tag
                yield "" if is_partial else name, text_at(mirror, "location"), path
            if text_at(registry, "location").partition("/")[0] not in ("", name):
                yield name, text_at(registry, "location"), path


def _learn(facts: Facts, process: Process) -> None:
    if tree := process.tree:
        paths = ["/etc/crio/crio.conf", *files_in(tree, "/etc/crio/crio.conf.d")]
        learn_from_runtime(facts, process.component, tree, paths)


def _calls(process: Process, calls: list[Call], inventory: Inventory) -> list[Call]:
    by_tag = {str(registry_of(image)) for image in inventory.images if "@" not in image}
    return runtime_calls(process, calls, inventory, list(_mirrors(process.tree, by_tag)) if process.tree else [])


HOOK = Hook(learn=_learn, calls=_calls)
