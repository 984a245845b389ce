"""Hand-made settings that meet outroute's, found by reading the node as it will be."""

from collections.abc import Collection, Iterator, Sequence

from outroute.cluster.effective.node import node_processes
from outroute.cluster.effective.units import read_unit
from outroute.cluster.findings import Finding
from outroute.cluster.process import Process
from outroute.cluster.tree import MemoryTree, Tree
from outroute.location import Location
from outroute.plan.grants import Grant
from outroute.routing.variables import COMMON_VARIABLES, is_proxy_variable

_DOCKER_FLAGS = ("--http-proxy", "--https-proxy", "--no-proxy")


def conflict_findings(grants: Sequence[Grant], after: Tree, written: Collection[str]) -> list[Finding]:
    """`written` are the paths of outroute's files in `after`."""
    ours = {after.locate(path).file for path in written}
    processes = node_processes(after)
    findings: list[Finding] = []
    for grant in grants:
        for unit, prefix in grant.units or [("", "")]:
            found = (p for p in processes if p.unit == unit and (unit or p.component == grant.component))
            if process := next(found, None):
                winners = list(_winners(grant, process, prefix, ours))
                findings += winners or _overridden(grant, unit, MemoryTree(dict.fromkeys(written), after))
    return list(dict.fromkeys(findings))


def _winners(grant: Grant, process: Process, prefix: str, ours: set[str]) -> Iterator[Finding]:
    """Settings that would still count."""
    wanted = {(prefix + name).lower() if grant.component == "apt" else prefix + name for name in grant.env()}
    settings = {name.lower() if grant.component == "apt" else name: each for name, each in process.settings.items()}
    foreign = {name: setting for name, setting in settings.items() if setting.origin.file not in ours}
    beaten = [(name, foreign[name].origin) for name in sorted(wanted) if name in foreign]
    beaten += [(name, process.location) for name in sorted(wanted) if name not in settings]
    if grant.component == "docker":
        beaten += [(flag, process.location) for flag in _DOCKER_FLAGS for w in process.arguments if w.startswith(flag)]
    for name, origin in beaten[:1]:
        message = f"A hand-made setting of {name} beats outroute's, so the policy would not take effect."
        fix = "Remove that setting." + f" `systemctl cat {process.unit}` shows every file." * bool(process.unit)
        yield Finding("hand-made-wins", "error", grant.component, message, fix, location=origin)
    extra = [name for name in foreign if name not in wanted and (name in COMMON_VARIABLES or "::proxy" in name)]
    for name in extra[:1] if not (beaten or prefix) else ():
        message = f"The hand-made {name} stays in effect beside outroute's settings."
        fix = "Remove it, and say what it says in the policy."
        yield Finding("hand-made-stays", "warning", grant.component, message, fix, location=foreign[name].origin)


def _overridden(grant: Grant, unit: str, without_ours: Tree) -> Iterator[Finding]:
    """One for each file that sets the service's proxy to no effect, and so would mislead the next reader."""
    found = read_unit(without_ours, unit) if unit else None
    if found is None:
        return
    origins = [s.origin for name, s in found.settings.items() if is_proxy_variable(name) and not s.inherited_from]
    origins += [damage.location for damage in found.damage if "_proxy" in damage.text.lower()]
    first_in_file: dict[str, Location] = {}
    for origin in origins:
        first_in_file.setdefault(origin.file, origin)
    is_embedded = any(prefix for _, prefix in grant.units)
    for origin in () if is_embedded else first_in_file.values():
        message = "This hand-made file also sets its proxy. outroute's settings override it, and leave it as it is."
        fix = "Remove its proxy lines, once the new settings have proved good."
        yield Finding("hand-made-overridden", "warning", grant.component, message, fix, location=origin)
