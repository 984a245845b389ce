"""The routes that a policy would change."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from outroute.analysis.flows import Flow
from outroute.cluster.inventory import Inventory
from outroute.cluster.process import Process
from outroute.formats.prose import counted, some_of
from outroute.redaction import mask_url, printable

_MOST_LINES = 40
_SHARED_KEYS = 20  # With fewer keys, judging each pod by itself costs little.


def with_shared_keys_once(inventory: Inventory) -> tuple[Inventory, int]:
    """Of alike pods that take a large ConfigMap or Secret whole, only the first keeps the keys that name no proxy.

    Their calls are the same, and judging them for each pod would cost the product of pods and keys.
    Also returns how many pods lost theirs.
    """
    seen: set[object] = set()
    thinned = 0

    def once(process: Process) -> Process:
        nonlocal thinned
        if process.program or process.arguments or len(process.settings) < _SHARED_KEYS:
            return process
        kept = {
            name: setting
            for name, setting in process.settings.items()
            if setting.syntax not in ("config-map", "secret") or "prox" in name.lower() or "OPT" in name
        }
        container = process.container.data if process.container else {}
        proxies = tuple((name, setting.value) for name, setting in kept.items() if "prox" in name.lower())
        shape = (process.workload and process.workload.manifest.namespace, str(container.get("envFrom")), proxies)
        if len(process.settings) - len(kept) < _SHARED_KEYS or "envFrom" not in container or shape not in seen:
            seen.add(shape)
            return process
        thinned += 1
        return replace(process, settings=kept)

    processes = list(map(once, inventory.processes))
    return replace(inventory, processes=processes) if thinned else inventory, thinned


def route_changes(today: Sequence[Flow], planned: Sequence[Flow]) -> list[str]:
    """A sentence for each kind of change. Those that may break a call come first."""
    before: dict[tuple[str, str], list[Flow]] = {}
    for flow in today:
        before.setdefault((flow.component, flow.call.label), []).append(flow)
    changes: dict[tuple[bool, str, str], dict[str, None]] = {}
    for flow in planned:
        for old in before.get((flow.component, flow.call.label), ()):
            if old.decision.route != "unknown" and _way(old) != _way(flow):
                is_mended = bool(old.fault) and not flow.fault and flow.decision.route != "unknown"
                how = f"{_way(old)} now, then {_way(flow)}{' (that mends it)' if is_mended else ''}"
                changes.setdefault((is_mended, how, flow.component), {})[flow.call.label] = None
    components: dict[tuple[str, str], list[str]] = {}
    for (_, how, component), labels in sorted(changes.items(), key=lambda item: item[0][0]):
        components.setdefault((some_of(list(labels), 4), how), []).append(component)
    return [printable(f"{some_of(names, 3)} to {labels}: {how}") for (labels, how), names in components.items()]


def _way(flow: Flow) -> str:
    decision = flow.decision
    if decision.route == "proxy":
        scheme, separator, server = mask_url(decision.proxy or "the proxy").rpartition("://")
        return f"via {scheme}{separator}{server.rpartition('@')[2].rstrip('/')}"
    return "failing" if decision.route == "error" else decision.route


def as_comments(changes: Sequence[str], thinned: int) -> Iterator[str]:
    yield "#"
    yield "# Routes that this draft would change:" if changes else "# This draft changes no known route."
    yield from (f"#   {change}" for change in changes[:_MOST_LINES])
    if len(changes) > _MOST_LINES:
        yield f"#   and {len(changes) - _MOST_LINES:,} more: compare `outroute audit` with `outroute plan`."
    if changes and thinned:
        yield f"#   The calls in a shared ConfigMap are listed for one pod, and hold for {counted(thinned, 'other')}."
