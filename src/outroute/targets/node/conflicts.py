"""Hand-made settings that meet outroute's, found by reading the node as it will be."""

import posixpath
from collections.abc import Collection, Iterator, Sequence
from itertools import takewhile

from outroute.analysis.findings import Finding
from outroute.cluster.effective.node import node_processes
from outroute.cluster.process import Process
from outroute.cluster.tree import MemoryTree, Tree, locate_text, read_json
from outroute.formats.command_line import parse_flags
from outroute.formats.prose import listed
from outroute.formats.untyped import mapping_at
from outroute.location import Location
from outroute.plan.grants import Grant
from outroute.programs.catalog import Catalog
from outroute.programs.hooks.docker import DAEMON_JSON
from outroute.routing.variables import COMMON_VARIABLES, is_proxy_variable

_DOCKER_FLAGS = ("--http-proxy", "--https-proxy", "--no-proxy")


def conflict_findings(
    grants: Sequence[Grant], after: Tree, written: Collection[str], removed: Collection[str], catalog: Catalog
) -> list[Finding]:
    """`written` are the paths of outroute's files in `after`, and `removed` those that are no longer there."""
    ours = {after.locate(path).file for path in written}
    processes = node_processes(after, catalog)
    without_ours = node_processes(MemoryTree(dict.fromkeys(written), after), catalog)
    scoped = {grant.component for grant in grants}
    findings = [finding for process in processes for finding in _files_still_needed(process, removed)]
    for grant in grants:
        for unit, prefix in grant.units or [("", "")]:
            process, by_hand = (_process_of(grant, unit, each) for each in (processes, without_ours))
            winners = list(_winners(grant, process, prefix, ours)) if process else []
            findings += winners
            if process and by_hand and not winners:
                findings += _overridden(process, by_hand, is_scoped=process.component in scoped)
    return list(dict.fromkeys(findings))


def beaten_findings(grants: Sequence[Grant], after: Tree, written: Collection[str], catalog: Catalog) -> list[Finding]:
    """Only those that keep the policy from taking effect."""
    ours = {after.locate(path).file for path in written}
    processes = node_processes(after, catalog)
    return [
        finding
        for grant in grants
        for unit, prefix in grant.units or [("", "")]
        if (process := _process_of(grant, unit, processes))
        for finding in _winners(grant, process, prefix, ours)
        if finding.severity == "error"
    ]


def _process_of(grant: Grant, unit: str, processes: list[Process]) -> Process | None:
    return next((p for p in processes if p.unit == unit and (unit or p.component == grant.component)), None)


def _is_setting(name: str) -> bool:
    """A proxy variable, or one of apt's options."""
    return is_proxy_variable(name) or "::proxy" in name.lower()


def _winners(grant: Grant, process: Process, prefix: str, ours: set[str]) -> Iterator[Finding]:
    """Settings that would still count."""
    fold = str.lower if grant.client.id == "apt" else str
    wanted = sorted(fold(prefix + name) for name in grant.env())
    settings = {fold(name): setting for name, setting in process.settings.items()}
    foreign = {name: setting.origin for name, setting in settings.items() if setting.origin.file not in ours}
    beaten = [(name, foreign[name]) for name in wanted if name in foreign]
    beaten += [(name, process.location) for name in wanted if name not in settings]
    beaten += [(name, process.location) for name in _set_by_env_command(process.arguments)]
    if process.program and process.program.writer == "docker":
        beaten += _docker_settings(process)
    extra = [name for name in foreign if name in COMMON_VARIABLES or "::proxy" in name]
    if beaten:
        origin = beaten[0][1]
        flags = [name for name, _ in beaten if name in _DOCKER_FLAGS]
        name = listed(flags) if flags else beaten[0][0]
        message = f"A hand-made setting of {name} beats outroute's, so the policy would not take effect."
        fix = "Remove that setting." + (f" `systemctl cat {process.unit}` shows every file." if process.unit else "")
        yield Finding("hand-made-wins", "error", grant.component, message, fix, location=origin)
    elif extra and not prefix:
        message = f"The hand-made {extra[0]} stays in effect beside outroute's settings."
        fix = "Remove it, and say what it says in the policy."
        yield Finding("hand-made-stays", "warning", grant.component, message, fix, location=foreign[extra[0]])


def _set_by_env_command(arguments: Sequence[str]) -> list[str]:
    """The proxy variables in `ExecStart=/usr/bin/env NAME=VALUE PROGRAM`."""
    words = arguments[1:] if arguments and posixpath.basename(arguments[0]) == "env" else ()
    names = (word.partition("=")[0] for word in takewhile(lambda word: "=" in word or word.startswith("-"), words))
    return [name for name in names if name in COMMON_VARIABLES]


def _docker_settings(process: Process) -> Iterator[tuple[str, Location]]:
    flags = parse_flags(process.arguments)
    yield from ((flag, process.location) for flag in _DOCKER_FLAGS if flags.get(flag.removeprefix("--")))
    path = flags.get("config-file") or DAEMON_JSON
    if process.tree and any(mapping_at(read_json(process.tree, path), "proxies").values()):
        yield f"`proxies` in {path}", locate_text(process.tree, path, '"proxies"')


def _overridden(process: Process, by_hand: Process, *, is_scoped: bool) -> Iterator[Finding]:
    """One for each file that sets the proxy to no effect, and so would mislead the next reader."""
    origins = [
        setting.origin
        for name, setting in by_hand.settings.items()
        if _is_setting(name) and not setting.inherited_from and process.settings.get(name) != setting
    ]
    origins += [rejected.location for rejected in by_hand.rejected_lines if "_proxy" in rejected.text.lower()]
    first_in_file: dict[str, Location] = {}
    for origin in origins:
        first_in_file.setdefault(origin.file, origin)
    if is_scoped:
        message = "This hand-made file also sets its proxy. outroute's settings override it, and leave it as it is."
        fix = "Remove its proxy lines, once the new settings have proved good."
    else:
        message = "Only its containerd is in a scope, so it loses the proxy that this hand-made file gives it."
        fix = f"If {process.component} itself needs the proxy, add `{process.component}` to a scope."
    for origin in first_in_file.values():
        yield Finding("hand-made-overridden", "warning", process.component, message, fix, location=origin)


def _files_still_needed(process: Process, removed: Collection[str]) -> Iterator[Finding]:
    for rejected in process.rejected_lines:
        if rejected.cause == "missing-file" and rejected.text in removed:
            message = f"{rejected.text} goes with its scope, but this line names it, so the service could not start."
            fix = "Remove the line, or keep the component in a scope."
            yield Finding("file-still-needed", "error", process.component, message, fix, location=rejected.location)
