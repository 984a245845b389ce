"""A daemon that runs with other settings than its files now give it."""

from collections.abc import Iterator
from dataclasses import replace

from outroute.analysis.callers import RouteCheck
from outroute.analysis.corrections import differences
from outroute.analysis.findings import Finding
from outroute.analysis.model import Analysis
from outroute.analysis.rules.rule import VERBS, the_call, worst_checks_first
from outroute.analysis.variables import Env, proxies_in
from outroute.cluster.effective.first_boot import DescribedTree
from outroute.cluster.process import Process
from outroute.routing.variables import is_proxy_variable

RUNNING = "/run/outroute/environ"


def not_restarted(analysis: Analysis) -> Iterator[Finding]:
    for process in analysis.inventory.processes:
        text = (
            process.tree.read(f"{RUNNING}/{process.unit}")
            if process.tree and process.unit and not process.planned_scope
            else None
        )
        if text is not None:
            running = {name: value for name, _, value in (line.partition("=") for line in text.split("\n"))}
            yield from _on_a_node(process, {n: c for n, c in running.items() if is_proxy_variable(n)}, analysis)
    for caller in analysis.callers:
        tree, unit = caller.process.tree, caller.process.unit
        is_runtime = caller.process.program and caller.process.program.runtime and not caller.process.planned_scope
        if isinstance(tree, DescribedTree) and tree.commands is not None and is_runtime:
            lines = [" ".join(command.words) for command in tree.commands]
            is_restarted = any("restart" in line and unit in line for line in lines)
            if proxies_in(caller.env) and not is_restarted and not any(".sh" in line for line in lines):
                message = "It starts before its drop-in is written, and no boot command restarts it."
                fix = f"Add `systemctl daemon-reload` and `systemctl restart {unit}` to preKubeadmCommands."
                origin = caller.settings[next(iter(proxies_in(caller.env)))].origin
                yield Finding(
                    "not-restarted", "warning", unit, message, fix, None, origin, "kubeadm's image pulls time out"
                )


def _on_a_node(process: Process, running: Env, analysis: Analysis) -> Iterator[Finding]:
    configured = {name: value for name, value in process.env.items() if is_proxy_variable(name)}
    for name, how in differences(running, configured, "in its files"):
        message = f"{process.unit}.service was not restarted since its settings changed: as it runs, {how}."
        affected = _worst_affected(process, running, analysis)
        if affected and affected.wrong:
            message += f" So {the_call(affected)} {VERBS[affected.wrong.route]}."
        yield Finding(
            "not-restarted",
            (affected and affected.severity) or "warning",
            process.component,
            message,
            f"Run `systemctl daemon-reload` and `systemctl restart {process.unit}`.",
            affected.flow.call.label if affected else None,
            process.settings[name].origin if name in process.settings else process.location,
            "the change has no effect",
        )
        break


def _worst_affected(process: Process, running: Env, analysis: Analysis) -> RouteCheck | None:
    """The worst call that is right by the files and wrong in the running daemon."""
    # A process that its own configuration has changed since it started is no caller's.
    for caller in (caller for caller in analysis.callers if caller.process is process):
        routing = replace(caller.routing, values=tuple(running.items()), relay=None)
        checks = [routing.check(check.flow.call) for check in caller.checks if not check.wrong]
        return next(iter(worst_checks_first(check for check in checks if check.wrong)), None)
    return None
