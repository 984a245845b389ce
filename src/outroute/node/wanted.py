"""The files that a plan wants on one node."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from outroute.cluster.components import COMPONENTS, Form
from outroute.cluster.effective.node import DNF_FILES
from outroute.cluster.effective.units import OWN_DROP_IN, read_unit
from outroute.cluster.findings import Finding
from outroute.cluster.tree import MemoryTree, Tree
from outroute.formats.managed_block import has_block, without_block
from outroute.node.conflicts import conflict_findings
from outroute.node.static_pods import edit_static_pods
from outroute.plan.bystanders import OWN_DIRECTORY
from outroute.plan.grants import Grant
from outroute.plan.model import Plan
from outroute.targets.node import node_files, node_grants
from outroute.targets.node.docker import DEFAULTS as DOCKER_DEFAULTS
from outroute.targets.node.packages import APT_CONF, APT_LOGIN
from outroute.targets.node.shell import PATH as ETC_ENVIRONMENT
from outroute.targets.node.systemd import RELOAD, UNIT_DIRECTORY, environment_path
from outroute.targets.output import HEADER, File, Materials

_CA_COMMANDS = {
    "/usr/local/share/ca-certificates": "update-ca-certificates",
    "/etc/pki/ca-trust/source/anchors": "update-ca-trust",
    "/etc/pki/trust/anchors": "update-ca-certificates",
}


@dataclass
class Wanted:
    grants: list[Grant] = field(default_factory=list)  # Of the components that the node has.
    files: list[File] = field(default_factory=list)
    unwanted: list[File] = field(default_factory=list)  # outroute's own, whose scope has gone.
    findings: list[Finding] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def wanted_state(plan: Plan, materials: Materials) -> Wanted:
    """`materials.node` is the node. With an error that cannot be forced among the findings, there are no files."""
    tree = materials.node
    pods = edit_static_pods(plan, tree)
    on_host = [grant for planned in node_grants(plan) if (grant := _as_installed(planned, tree))]
    wanted = Wanted([*on_host, *pods.grants], notes=pods.notes)
    wanted.findings = plan.refusals(wanted.grants) + pods.findings
    if any(not finding.forceable for finding in wanted.findings):
        return wanted

    guarded = {unit: names for unit, names in plan.guarded_units.items() if _has_unit(tree, unit)}
    planned_files = node_files(replace(plan, guarded_units=guarded), wanted.grants, materials)
    files = {file.path: file for file in (*planned_files, *pods.files)}
    for path in (ETC_ENVIRONMENT, DOCKER_DEFAULTS, *DNF_FILES):
        text = tree.read(path) or ""
        # /etc/yum.conf is often a link to dnf.conf.
        is_written = path in files or (path in DNF_FILES and any(tree.read(p) == text for p in DNF_FILES if p in files))
        if has_block(text) and not is_written:
            files[path] = File(path, without_block(text), is_shared=True)
    wanted.files = sorted(files.values(), key=lambda file: file.path)
    wanted.unwanted = [file for file in _own_files(tree) if file.path not in files]

    contents: dict[str, str | None] = {file.path: file.content for file in wanted.files}
    after = MemoryTree(contents | dict.fromkeys(file.path for file in wanted.unwanted), tree)
    wanted.findings += conflict_findings(on_host, after, list(files))
    wanted.notes += _left_out(plan, wanted.grants)
    return wanted


def _has_unit(tree: Tree, name: str) -> bool:
    """outroute's own drop-in is no sign of it, since that outlives the package."""
    unit = read_unit(tree, name)
    return unit is not None and any(not path.endswith(OWN_DROP_IN) for path in unit.files)


def _as_installed(grant: Grant, tree: Tree) -> Grant | None:
    if grant.form is Form.UNIT:
        units = tuple((unit, prefix) for unit, prefix in grant.units if _has_unit(tree, unit))
        return replace(grant, units=units) if units else None
    if grant.form is Form.STATIC_POD:
        return None  # The node's own manifests say which it has.
    if grant.component == "apt" and not tree.names("/etc/apt"):
        return None
    if grant.component == "dnf" and all(tree.read(path) is None for path in DNF_FILES):
        return None
    return grant


def _left_out(plan: Plan, present: list[Grant]) -> Iterator[str]:
    names = {grant.component for grant in present}
    others = [grant for name, grant in plan.grants.items() if name not in names]
    if absent := [grant.component for grant in others if grant.form not in (Form.POD, Form.COMMAND)]:
        yield f"Not on this node, and so left out: {', '.join(absent)}."
    if pods := [grant.component for grant in others if grant.form is Form.POD]:
        more = f" and {len(pods) - 5} more" * (len(pods) > 5)
        yield f"Pods are not reached from a node: {', '.join(pods[:5])}{more}. Use `outroute inject` or the operator."


def _own_files(tree: Tree) -> Iterator[File]:
    """Known by name and first line, not from the state, so that those from `render` or a first boot count too."""
    units = [unit for component in COMPONENTS.values() for unit in component.units]
    candidates = {APT_CONF: "", APT_LOGIN: "", f"/etc/systemd/system.conf.d/{OWN_DROP_IN}": "systemctl daemon-reexec"}
    for name in tree.names(OWN_DIRECTORY):
        if re.fullmatch(r"relay-.+\.(yaml|crt)", name) or name.removesuffix(".env") in units:
            candidates[f"{OWN_DIRECTORY}/{name}"] = ""
    for name in tree.names(UNIT_DIRECTORY):
        if name.endswith(".d"):
            candidates[f"{UNIT_DIRECTORY}/{name}/{OWN_DROP_IN}"] = RELOAD
        elif name.startswith(("outroute-relay-", "outroute-login-")):
            candidates[f"{UNIT_DIRECTORY}/{name}"] = RELOAD
    for path, command in candidates.items():
        if (tree.read(path) or "").startswith(HEADER):
            yield File(path, "", commands=(command,) if command else ())
            # A login has no first line to know it by, but the relay's policy names it.
            login = path.removesuffix(".yaml") + ".login"
            if path.endswith(".yaml") and login.rpartition("/")[2] in (tree.read(path) or ""):
                yield File(login, "")
    users = tuple(unit for unit in units if tree.read(environment_path(unit)))
    for directory, command in _CA_COMMANDS.items():
        for name in tree.names(directory):
            if re.fullmatch(r"outroute-\d+\.crt", name):
                yield File(f"{directory}/{name}", "", commands=(command,), restarts=users)
