"""The files and commands that a ClusterClass's patches make from a Cluster's variables."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from outroute.cluster.manifest import Manifest, embedded_documents
from outroute.formats.untyped import dig, list_at, text_at
from outroute.location import Location

if TYPE_CHECKING:
    from outroute.cluster.inventory import Inventory

_ACTION = re.compile(r"\{\{-? ?(.{0,200}?) ?-?\}\}")
_VARIABLE = r"\.([\w.]+)"
_PLAIN = re.compile(rf'(?:join "(.)" )?{_VARIABLE}(?: \| join "(.)")?')
_CONDITION = re.compile(rf"\{{\{{-? ?if {_VARIABLE} ?-?\}}\}}true\{{\{{-? ?end ?-?\}}\}}|\{{\{{ ?{_VARIABLE} ?\}}\}}")


def added_by_class(template: Manifest, key: str, inventory: "Inventory") -> Iterator[tuple[Any, Location]]:
    """The items that are added to a template's list, such as `files`. Only plain references and `join` are rendered."""
    for cluster in inventory.by_kind.get("Cluster", ()):
        topology, origin = dig(cluster.data, "spec", "topology"), cluster.location.at("spec", "topology", "variables")
        name = text_at(topology, "class") or text_at(topology, "classRef", "name")
        variables = {text_at(each, "name"): dig(each, "value") for each in list_at(topology, "variables")}
        classes = (each for each in inventory.by_kind.get("ClusterClass", ()) if each.name == name)
        for patch in (patch for each in classes for patch in list_at(each.data, "spec", "patches")):
            if _is_enabled(text_at(patch, "enabledIf").strip(), variables):
                yield from ((item, origin) for item in _added(patch, template.kind, key, variables))


def _is_enabled(condition: str, variables: dict[str, Any]) -> bool:
    match = _CONDITION.fullmatch(condition)
    return bool(dig(variables, *(match[1] or match[2]).split("."))) if match else not condition


def _added(patch: Any, kind: str, key: str, variables: dict[str, Any]) -> Iterator[Any]:
    for definition in list_at(patch, "definitions"):
        for step in list_at(definition, "jsonPatches") if text_at(definition, "selector", "kind") == kind else ():
            if dig(step, "op") == "add" and re.search(rf"/{key}(/-|/0)?$", text_at(step, "path")):
                rendered = _rendered(text_at(step, "valueFrom", "template"), variables)
                for value in [data for data, _ in embedded_documents(rendered, "")] or [dig(step, "value")]:
                    yield from value if isinstance(value, list) else filter(None, [value])


def _rendered(template: str, variables: dict[str, Any]) -> str:
    """What cannot be rendered becomes a placeholder, and so an unknown value."""

    def value_of(action: re.Match[str]) -> str:
        match = _PLAIN.fullmatch(action[1])
        value = dig(variables, *match[2].split(".")) if match else None
        if match and isinstance(value, list) and (separator := match[1] or match[3]):
            return separator.join(map(str, value))
        return str(value) if isinstance(value, str | int) else "${TEMPLATE}"

    return _ACTION.sub(value_of, template)
