"""Pods that the sources describe without a pod spec: in a chart's values, or inside a custom resource."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from outroute.cluster.effective.containers import Store, container_processes, container_settings
from outroute.cluster.manifest import Manifest
from outroute.cluster.process import Process, Setting
from outroute.cluster.workloads import Container, Workload
from outroute.formats.untyped import dig, text_at
from outroute.location import KeyPath, Location
from outroute.programs.catalog import Catalog
from outroute.programs.model import Program
from outroute.routing.variables import COMMON_VARIABLES


@dataclass(frozen=True)
class _DescribedWorkload(Workload):
    listed: Sequence[Container] = ()
    program: Program | None = None  # What runs in them, where no image tells.

    def program_of(self, container: Container) -> Program | None:
        return self.program or super().program_of(container)

    def _containers(self) -> Iterator[Container]:
        return iter(self.listed)


def described_pod(
    source: Manifest,
    namespace: str,
    name: str,
    containers: Sequence[Container],
    catalog: Catalog,
    store: Store,
    program: Program | None = None,
) -> list[Process]:
    """Whatever makes the real pod may add to it, so `spec` marks these as described, and their calls as optional."""
    data = {"kind": source.kind, "metadata": {"name": name, "namespace": namespace}}
    workload = _DescribedWorkload(Manifest(data, source.location), ("template",), catalog, containers, program)
    return [replace(process, spec=source) for process in container_processes(workload, store)]


def variables_of(block: Any, origin: Location, namespace: str, store: Store) -> dict[str, Setting]:
    """Variables as `[{name, value}]`, `[{key, value}]`, `{NAME: value}` or `{NAME: {value}}`."""
    if isinstance(block, list):
        pairs = [{"name": dig(item, "key"), **item} if isinstance(item, dict) else {} for item in block]
        settings = container_settings(Container({"env": pairs}, origin), namespace, store)
        return {
            n: replace(s, origin=origin.at(s.origin.path[-1])) if s.syntax == "pod" else s for n, s in settings.items()
        }
    return {
        name: Setting(
            _plain(value), origin.at(name, "value") if isinstance(value, dict) else origin.at(name), syntax="field"
        )
        for name, value in (block.items() if isinstance(block, dict) else ())
        if isinstance(name, str)
    }


def _plain(value: Any) -> str | None:
    if isinstance(value, dict):
        return text_at(value, "value") if "value" in value else None
    return "" if value is None else str(value)


def variable_blocks(data: Any, path: KeyPath = ()) -> Iterator[tuple[KeyPath, Any]]:
    """Each list or mapping, under a key such as `extraEnv`, that sets a proxy variable."""
    children = data.items() if isinstance(data, dict) else enumerate(data) if isinstance(data, list) else ()
    for key, child in children:
        if isinstance(key, str) and "env" in key.lower() and _sets_a_proxy_variable(child):
            yield (*path, key), child
        elif isinstance(child, dict | list):
            yield from variable_blocks(child, (*path, key))


def _sets_a_proxy_variable(block: Any) -> bool:
    if isinstance(block, list):
        return any((text_at(item, "name") or text_at(item, "key")) in COMMON_VARIABLES for item in block)
    return isinstance(block, dict) and any(name in block for name in COMMON_VARIABLES)


def with_settings(process: Process, settings: Mapping[str, Setting], unseen: Sequence[str] = ()) -> Process:
    return replace(process, settings=settings, unseen_sources=(*process.unseen_sources, *unseen))
