"""A daemon that runs with other settings than its files now give it."""

from collections.abc import Iterator
from dataclasses import replace

from outroute.audit.callers import Verdict
from outroute.audit.comparison import differences
from outroute.audit.rules.rule import Rule, the_call, worst_and_surest_first
from outroute.audit.scene import Scene
from outroute.audit.variables import Env, proxies_in
from outroute.cluster.components import DISTRIBUTIONS
from outroute.cluster.effective.first_boot import DescribedTree
from outroute.cluster.findings import Finding
from outroute.cluster.misroutes import VERBS
from outroute.cluster.process import Process
from outroute.routing.variables import is_proxy_variable

RUNNING = "/run/outroute/environ"


def _check(scene: Scene) -> Iterator[Finding]:
    for process in scene.inventory.processes:
        text = process.tree.read(f"{RUNNING}/{process.unit}") if process.tree and process.unit else None
        if text is not None:
            running = {name: value for name, _, value in (line.partition("=") for line in text.split("\n"))}
            yield from _on_a_node(process, {n: v for n, v in running.items() if is_proxy_variable(n)}, scene)
    for caller in scene.callers:
        tree, unit = caller.process.tree, caller.process.unit
        if isinstance(tree, DescribedTree) and tree.commands is not None and unit == "containerd":
            lines = [" ".join(command.words) for command in tree.commands]
            is_restarted = any("restart" in line and unit in line for line in lines)
            if proxies_in(caller.env) and not is_restarted and not any(".sh" in line for line in lines):
                message = "It starts before its drop-in is written, and no boot command restarts it."
                fix = "Add `systemctl daemon-reload` and `systemctl restart containerd` to preKubeadmCommands."
                origin = caller.settings[next(iter(proxies_in(caller.env)))].origin
                yield Finding(RULE.slug, "warning", unit, message, fix, None, origin, "kubeadm's image pulls time out")


def _on_a_node(process: Process, running: Env, scene: Scene) -> Iterator[Finding]:
    configured = {name: value for name, value in process.env.items() if is_proxy_variable(name)}
    for name, how in differences(running, configured, "in its files"):
        message = f"{process.unit}.service was not restarted since its settings changed: as it runs, {how}."
        hurt = _hurt(process, running, scene)
        if hurt and hurt.wrong:
            message += f" So {the_call(hurt)} {VERBS[hurt.wrong.route]}."
        yield Finding(
            RULE.slug,
            (hurt and hurt.severity) or "warning",
            process.component,
            message,
            f"Run `systemctl daemon-reload` and `systemctl restart {process.unit}`.",
            hurt.flow.call.label if hurt else None,
            process.settings[name].origin if name in process.settings else process.location,
            "the change has no effect",
        )
        break


def _hurt(process: Process, running: Env, scene: Scene) -> Verdict | None:
    """The worst call that is right by the files and wrong in the running daemon."""
    if process.component in (*DISTRIBUTIONS, "docker"):
        return None  # Their own configuration changes what they start with.
    for caller in (caller for caller in scene.callers if caller.process is process):
        routing = replace(caller.routing, values=tuple(running.items()), relay=None)
        verdicts = [routing.verdict(verdict.flow.call) for verdict in caller.verdicts if not verdict.wrong]
        return next(iter(worst_and_surest_first(verdict for verdict in verdicts if verdict.wrong)), None)
    return None


RULE = Rule(
    "not-restarted",
    "A daemon runs with other proxy settings than its files give it.",
    "Reload systemd and restart the service.",
    check=_check,
)
