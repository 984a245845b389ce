"""The `node` target: a tree that mirrors `/`."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from outroute.analysis.findings import Finding
from outroute.cluster.tree import MemoryTree
from outroute.errors import InputError
from outroute.plan.grants import Grant
from outroute.plan.model import Plan
from outroute.programs.model import Form
from outroute.redaction import Password
from outroute.routing.proxies import Credentials
from outroute.targets.limits import is_barred
from outroute.targets.node.ca_stores import certificate_files, store_findings
from outroute.targets.node.conflicts import beaten_findings
from outroute.targets.node.docker import docker_files
from outroute.targets.node.host import apt_files, dnf_files, shell_files
from outroute.targets.node.relay import UNIT_PREFIX, relay_files, relay_notes, relays_awaited, uses_node_relay
from outroute.targets.node.systemd import default_environment_files, unit_files
from outroute.targets.output import File, Materials, Output

# By a program's `writer`: what it needs besides, or in place of, a unit's drop-in.
_WRITERS: dict[str, Callable[[Grant, Materials], Iterable[File]]] = {
    "docker": docker_files,
    "apt": apt_files,
    "dnf": dnf_files,
    "environment": shell_files,
    "systemd": default_environment_files,
}
_ELSEWHERE = {
    Form.STATIC_POD: "`render --target kubeadm`",
    Form.POD: "`outroute inject`",
    Form.COMMAND: "`outroute exec`",
}


def node_grants(plan: Plan) -> list[Grant]:
    """Those with settings on the node, and the static pods and commands whose relay runs there."""
    return [grant for grant in plan.grants.values() if grant.form in (Form.UNIT, Form.HOST) or uses_node_relay(grant)]


def render_node(plan: Plan, materials: Materials) -> Output:
    grants = node_grants(plan)
    output = Output(findings=plan.refusals(grants))
    if is_barred(output.findings):
        return output
    output.files = sorted(node_files(plan, grants, materials), key=lambda file: file.path)
    output.steps = steps_after(output.files)
    output.findings += node_findings(plan)
    for form, way in _ELSEWHERE.items():
        output.leave((name for name, grant in plan.grants.items() if grant.form is form), f"Use {way}.")
    for file in output.files:
        if file.is_shared and materials.node.read(file.path) is None:
            output.notes.append(f"{file.path} is shared with others: merge it into the node's, or render with --root.")
    output.notes += relay_notes(grants)
    if "shell" in plan.grants:
        output.notes.append("/etc/environment reaches new logins only.")
    return output


def node_findings(plan: Plan) -> Iterator[Finding]:
    """What would keep the files from taking effect on the nodes among the sources. It reads no password and no CA."""
    grants = [grant for grant in plan.grants.values() if grant.form in (Form.UNIT, Form.HOST)]
    for tree in plan.planner.inventory.trees if grants else ():
        if plan.planner.policy.spec.trusted_ca:
            yield from store_findings(tree, grants[0].component)
        # A file that cannot be edited stops those who write it.
        with suppress(InputError):
            files = node_files(
                plan, grants, Materials(lambda _: Credentials("user", Password("password")), tuple, tree)
            )
            written = {file.path: file.content for file in files}
            yield from beaten_findings(grants, MemoryTree(written, tree), written, plan.planner.catalog)


def node_files(plan: Plan, grants: list[Grant], materials: Materials) -> list[File]:
    """The files that carry these grants, the relays, the guards against inheritance, and the trusted CA."""
    relayed = list(filter(uses_node_relay, grants))
    files = list(unit_files(grants, plan.guarded_units, materials, relays_awaited(plan, relayed)))
    files += relay_files(relayed, materials)
    for grant in grants:
        if writer := grant.program and _WRITERS.get(grant.program.writer or ""):
            files += writer(grant, materials)
    if plan.planner.policy.spec.trusted_ca:
        files += certificate_files(grants, materials)
    return files


def steps_after(files: Iterable[File]) -> list[str]:
    """The commands that put changed files into effect."""
    files = list(files)
    commands = sorted({command for file in files for command in file.commands})
    # Runtimes first, since the kubelet needs one.
    units = sorted({unit for file in files for unit in file.restarts}, key=lambda unit: (unit == "kubelet", unit))
    if relays := [unit for unit in units if unit.startswith(UNIT_PREFIX)]:
        commands.append(f"systemctl restart {' '.join(relays)}")
        units = [unit for unit in units if unit not in relays]
    # A node runs one of several runtimes, and a server or an agent. `restart` would start the others too.
    verb = "try-restart" if len(set(units) - {"kubelet"}) > 1 else "restart"
    return commands + ([f"systemctl {verb} {' '.join(units)}"] if units else [])
