"""The relay sidecar's requests and limits, fitted into what the API server checks a pod against."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from math import ceil, floor
from typing import Any

from outroute.analysis.findings import Finding
from outroute.cluster.inventory import Inventory
from outroute.cluster.workloads import SIDECAR, Workload
from outroute.errors import InputError
from outroute.formats.quantity import parse_quantity, write_quantity
from outroute.formats.untyped import dig, list_at, mapping_at, text_at
from outroute.targets.editing import Object

RESOURCES_ANNOTATION = "outroute.dev/relay-resources"
_MILLI, _MEBI = Fraction(1, 1000), Fraction(2**20)


@dataclass(frozen=True)
class _Need:
    request: Fraction
    limit: Fraction
    least: Fraction  # Under a lower limit it would not start, or not survive a reload.
    step: Fraction


_NEEDS = {
    "cpu": _Need(10 * _MILLI, 250 * _MILLI, 50 * _MILLI, _MILLI),
    "memory": _Need(64 * _MEBI, 192 * _MEBI, 96 * _MEBI, _MEBI),
}


@dataclass
class _Bounds:
    """On one resource of the sidecar. Each amount comes with the name of what sets it."""

    most_limit: list[tuple[Fraction, str]] = field(default_factory=list)
    most_request: list[tuple[Fraction, str]] = field(default_factory=list)
    least: list[tuple[Fraction, str]] = field(default_factory=list)
    ratios: list[tuple[Fraction, str]] = field(default_factory=list)  # Of the limit to the request.
    needs_limit: bool = False


def relay_resources(workload: Workload, inventory: Inventory) -> tuple[Object, list[Finding]]:
    stated = _stated(workload)
    # Beside containers with CPU limits, the sidecar must not cost the pod its QoS class or its place in a quota.
    is_guaranteed = all(dig(c.data, "resources", "limits", "cpu") for c in workload.containers if c.name != SIDECAR)
    resources: Object = {"requests": {}, "limits": {}}
    clashes = []
    for name, need in _NEEDS.items():
        bounds = _bounds(workload, inventory, name)
        request, limit = _fitted(need, bounds, is_guaranteed)
        has_limit = name == "memory" or is_guaranteed or bounds.needs_limit or name in mapping_at(stated, "limits")
        if (own_limit := _amount(stated, "limits", name)) is not None:
            request, limit = min(request, own_limit), own_limit
        elif limit < need.least:
            clashes.append(f"{min(bounds.most_limit)[1]} leaves it less {name} than {write_quantity(need.least)}")
        if (own_request := _amount(stated, "requests", name)) is not None:
            request, limit = own_request, max(limit, own_request)
        clashes += [f"its {name} does not fit {source}" for source in _broken(bounds, request, limit)]
        resources["requests"][name] = write_quantity(request)
        resources["limits"] |= {name: write_quantity(limit)} if has_limit else {}
    fix = f"Make room for it there, or state its resources in the pod's annotation `{RESOURCES_ANNOTATION}`."
    messages = (f"The pod cannot take the relay's sidecar: {clash}." for clash in clashes[:1])
    where = workload.manifest.location
    return resources, [Finding("sidecar-unsupported", "error", workload.name, m, fix, location=where) for m in messages]


def _fitted(need: _Need, bounds: _Bounds, is_guaranteed: bool) -> tuple[Fraction, Fraction]:
    least = max((amount for amount, _ in bounds.least), default=Fraction(0))
    ratio = min((amount for amount, _ in bounds.ratios), default=None)
    room = max(min((amount for amount, _ in bounds.most_request), default=max(need.limit, least)), Fraction(0))
    limit = min([need.limit, *(amount for amount, _ in bounds.most_limit), *([room * ratio] if ratio else [])])
    limit = max(floor(limit / need.step) * need.step, least)
    request = max(limit if is_guaranteed else need.request, limit / ratio if ratio else least)
    return max(min(ceil(request / need.step) * need.step, limit, floor(room / need.step) * need.step), least), limit


def _broken(bounds: _Bounds, request: Fraction, limit: Fraction) -> Iterator[str]:
    yield from (source for amount, source in bounds.most_limit if limit > amount)
    yield from (source for amount, source in bounds.most_request if request > amount)
    yield from (source for amount, source in bounds.least if request < amount)
    yield from (source for amount, source in bounds.ratios if limit > request * amount)


def _bounds(workload: Workload, inventory: Inventory, name: str) -> _Bounds:
    ranges, quotas = (
        [each for each in inventory.by_kind.get(kind, ()) if each.namespace == workload.manifest.namespace]
        for kind in ("LimitRange", "ResourceQuota")
    )
    items = [(item, f"LimitRange {each.name}") for each in ranges for item in list_at(each.data, "spec", "limits")]
    requests, limits = _totals(workload, name, [item for item, _ in items if text_at(item, "type") == "Container"])
    bounds = _Bounds(needs_limit=any(dig(quota.data, "spec", "hard", f"limits.{name}") for quota in quotas))
    own = mapping_at(workload.spec, "resources")
    for item, source in items:
        most, least, ratio = (_amount(item, key, name) for key in ("max", "min", "maxLimitRequestRatio"))
        if text_at(item, "type") == "Container":
            bounds.most_limit += [(most, source)] if most else []
            bounds.least += [(least, source)] if least else []
        elif text_at(item, "type") != "Pod" or _amount(own, "limits", name):
            continue
        elif most:
            bounds.most_limit.append((most - limits, source))
        bounds.ratios += [(ratio, source)] if ratio else []
        # A default limit may lie below the request.
        bounds.needs_limit |= bool(most or ratio or _amount(item, "default", name))
    source = "the pod's own `resources`"
    if own_limit := _amount(own, "limits", name):
        bounds.most_limit.append((own_limit, source))
    if (own_request := _amount(own, "requests", name) or own_limit) is not None:
        bounds.most_request.append((own_request - requests, source))
    return bounds


def _totals(workload: Workload, name: str, defaults: list[Object]) -> tuple[Fraction, Fraction]:
    """The most that the pod's other containers request, and are limited to, at one time."""

    def total(*keys: str) -> Fraction:
        def of(container: Object) -> Fraction:
            holders = (mapping_at(container, "resources"), *defaults)
            amounts = (_amount(holder, key, name) for holder in holders for key in keys)
            return next((amount for amount in amounts if amount is not None), Fraction(0))

        sidecars = peak = Fraction(0)
        for container in (each for each in list_at(workload.spec, "initContainers") if each["name"] != SIDECAR):
            peak = max(peak, sidecars + of(container))
            sidecars += of(container) if container.get("restartPolicy") == "Always" else 0
        return max(peak, sidecars + sum(map(of, list_at(workload.spec, "containers"))))

    return total("requests", "limits", "defaultRequest", "default", "max"), total("limits", "default", "max")


def _amount(holder: Any, key: str, name: str) -> Fraction | None:
    return parse_quantity(dig(holder, key, name))


def _stated(workload: Workload) -> Object:
    try:
        stated = json.loads(text_at(workload.annotations, RESOURCES_ANNOTATION) or "{}")
    except (ValueError, RecursionError):
        stated = None
    if isinstance(stated, dict) and all(
        key in ("requests", "limits")
        and isinstance(amounts, dict)
        and all(name in _NEEDS and _amount(stated, key, name) is not None for name in amounts)
        for key, amounts in stated.items()
    ):
        return stated
    where = workload.manifest.location.at(*workload.template_path, "metadata", "annotations", RESOURCES_ANNOTATION)
    raise InputError('must be JSON such as {"requests": {"cpu": "20m"}, "limits": {"memory": "256Mi"}}', where)
