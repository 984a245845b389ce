"""The files that a plan wants on one node."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from outroute.analysis.findings import Finding
from outroute.cluster.effective.node import node_processes
from outroute.cluster.effective.units import OWN_DIRECTORY, OWN_DROP_IN, UNIT_DIRECTORIES, read_unit
from outroute.cluster.tree import MemoryTree, Tree
from outroute.errors import InputError
from outroute.formats.managed_block import has_block, without_block
from outroute.formats.prose import some_of
from outroute.node.hand_made import without_hand_made
from outroute.node.static_pods import edit_static_pods
from outroute.plan.grants import Grant
from outroute.plan.model import Plan
from outroute.plan.overlay import Overlay
from outroute.programs.hooks.dnf import DNF_FILES
from outroute.programs.hooks.shell import ETC_ENVIRONMENT
from outroute.programs.model import Form
from outroute.targets.limits import is_barred
from outroute.targets.machine import BOOTSTRAP_ENV
from outroute.targets.node import node_files, node_grants
from outroute.targets.node.ca_stores import searched_stores, store_findings
from outroute.targets.node.conflicts import conflict_findings
from outroute.targets.node.docker import DEFAULTS as DOCKER_DEFAULTS
from outroute.targets.node.host import APT_CONF, APT_CREDENTIALS
from outroute.targets.node.systemd import RELOAD, UNIT_DIRECTORY, environment_path
from outroute.targets.output import HEADER, File, Materials

_BLOCK_MARK = re.compile(r"^# outroute: (begin|end)\b", re.MULTILINE)


@dataclass
class Wanted:
    grants: list[Grant] = field(default_factory=list)  # Of the components that the node has.
    files: list[File] = field(default_factory=list)
    unwanted: list[File] = field(default_factory=list)  # outroute's own, whose scope has gone.
    units: list[str] = field(default_factory=list)  # The node's services that outroute knows, in a scope or not.
    findings: list[Finding] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    after: Plan | None = None  # Judged on the node as it will be.


def plan_on(tree: Tree, plan: Plan) -> Plan:
    """The plan, judged on a node's files as they will be written."""
    overlay = Overlay(plan.planner, plan.grants)
    written = [overlay.as_written(process) for process in node_processes(tree, plan.planner.catalog)]
    return plan.as_written(lambda process: process.tree is not None, written, [tree])


def _is_reported(finding: Finding, others: Iterable[Finding]) -> bool:
    key = (finding.rule, finding.component, finding.destination)
    return any((other.rule, other.component, other.destination) == key for other in others)


def wanted_state(plan: Plan, materials: Materials, *, removes_hand_made: bool = False) -> Wanted:
    """`materials.node` is the node. With an error that cannot be forced among the findings, there are no files."""
    tree = materials.node
    pods = edit_static_pods(plan, tree)
    on_host = [grant for planned in node_grants(plan) if (grant := as_installed(planned, tree))]
    wanted = Wanted([*on_host, *pods.grants], notes=pods.notes)
    wanted.findings = plan.refusals(wanted.grants) + pods.findings
    if is_barred(wanted.findings):
        return wanted

    stripped: dict[str, str | None] = {}
    if removes_hand_made:
        stripped, notes = without_hand_made(on_host, tree, plan.planner.catalog)
        wanted.notes += notes
        tree = MemoryTree(stripped, tree)
        materials = replace(materials, node=tree)
    guarded = {unit: names for unit, names in plan.guarded_units.items() if has_unit(tree, unit)}
    planned_files = node_files(replace(plan, guarded_units=guarded), wanted.grants, materials)
    files = {file.path: file for file in (*planned_files, *pods.files)}
    files |= {file.path: file for file in _without_stale_blocks(tree, files)}
    by_hand = {path: _stripped_file(path, text) for path, text in stripped.items() if path not in files}
    kept = [file for path, file in by_hand.items() if stripped[path] is not None]
    wanted.files = sorted((*files.values(), *kept), key=lambda file: file.path)
    wanted.unwanted = [file for file in _own_files(tree) if file.path not in files]
    wanted.unwanted += [file for path, file in by_hand.items() if stripped[path] is None]
    wanted.units = [unit for unit in plan.planner.catalog.by_unit if has_unit(tree, unit)]

    removed = [file.path for file in wanted.unwanted]
    contents: dict[str, str | None] = {file.path: file.content for file in wanted.files}
    after = MemoryTree(contents | dict.fromkeys(removed), tree)
    wanted.after = judged = plan_on(after, plan)
    wanted.findings += conflict_findings(on_host, after, list(files), removed, plan.planner.catalog)
    wanted.findings += [finding for finding in judged.refusals(()) if not _is_reported(finding, wanted.findings)]
    # One policy serves every node, so a scope that matches nothing here is no news.
    wanted.findings += [f for f in judged.warnings(wanted.findings) if f.rule != "scope-matches-nothing"]
    if plan.planner.policy.spec.trusted_ca and wanted.grants:
        wanted.findings += store_findings(tree, wanted.grants[0].component)
    wanted.notes += presence_notes(plan, wanted.grants, tree)
    return wanted


def _stripped_file(path: str, text: str | None) -> File:
    commands = ("systemctl daemon-reexec" if "/system.conf" in path else RELOAD,) if "/systemd/" in path else ()
    return File(path, text or "", is_shared=text is not None, commands=commands)


def _without_stale_blocks(tree: Tree, planned: dict[str, File]) -> Iterator[File]:
    """The shared files that hold a block for a scope that has gone."""
    # /etc/yum.conf is often a link to dnf.conf.
    dnf_texts = [tree.read(path) for path in DNF_FILES if path in planned]
    for path in (ETC_ENVIRONMENT, DOCKER_DEFAULTS, *DNF_FILES):
        text = tree.read(path) or ""
        is_planned = path in planned or (path in DNF_FILES and text in dnf_texts)
        # With a mark missing, the block would seem to reach over other people's lines.
        marks = _BLOCK_MARK.findall(text)
        if marks != ["begin", "end"] * (len(marks) // 2) and (is_planned or has_block(text)):
            message = "has lost a line that marks where outroute's block begins or ends; remove the rest of that block"
            raise InputError(message, tree.locate(path))
        if has_block(text) and not is_planned:
            yield File(path, without_block(text), is_shared=True)


def _own_files(tree: Tree) -> Iterator[File]:
    """Known by name and first line, not from the state, so that those from `render` or a first boot count too."""
    names = (name for name in tree.names(OWN_DIRECTORY) if f"{OWN_DIRECTORY}/{name}" != BOOTSTRAP_ENV)
    units = [name.removesuffix(".env") for name in names if name.endswith(".env")]
    candidates = {
        APT_CONF: "",
        APT_CREDENTIALS: "",
        f"/etc/systemd/system.conf.d/{OWN_DROP_IN}": "systemctl daemon-reexec",
    }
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
            # Credentials have no first line to know it by, but the relay's policy names it.
            credentials = path.removesuffix(".yaml") + ".login"
            if path.endswith(".yaml") and credentials.rpartition("/")[2] in (tree.read(path) or ""):
                yield File(credentials, "")
    users = tuple(unit for unit in units if tree.read(environment_path(unit)))
    for store in searched_stores(tree):
        for name in tree.names(store.directory):
            if re.fullmatch(rf"outroute-\d+\.{store.suffix}", name):
                yield File(f"{store.directory}/{name}", "", commands=(store.command,), restarts=users)


def has_unit(tree: Tree, name: str) -> bool:
    """outroute's own drop-in is no sign of it, since that outlives the package."""
    unit = read_unit(tree, name)
    return unit is not None and any(not path.endswith(OWN_DROP_IN) for path in unit.files)


def as_installed(grant: Grant, tree: Tree) -> Grant | None:
    """The grant with just the services that the node has, or None if it lacks the component."""
    if grant.form is Form.UNIT:
        units = [(unit, prefix) for unit, prefix in grant.units if has_unit(tree, unit)]
        units = units or [
            (unit, prefix)
            for unit, prefix in grant.units
            if not prefix and not _is_masked(tree, unit) and _is_installed(grant, tree)
        ]
        return replace(grant, units=tuple(units)) if units else None
    if grant.form is Form.STATIC_POD:
        return None  # The node's own manifests say which it has.
    return grant if not (grant.program and grant.program.installed_if) or _is_installed(grant, tree) else None


def presence_notes(plan: Plan, present: list[Grant], tree: Tree) -> Iterator[str]:
    names = {grant.component for grant in present}
    others = [grant for name, grant in plan.grants.items() if name not in names]
    if absent := [grant.component for grant in others if grant.form not in (Form.POD, Form.COMMAND)]:
        yield f"Not on this node, and so left out: {', '.join(absent)}."
    if pods := [grant.component for grant in others if grant.form is Form.POD]:
        yield f"Pods are not reached from a node: {some_of(pods)}. Use `outroute inject` or the operator."
    for unit in (unit for grant in present for unit, _ in grant.units if not has_unit(tree, unit)):
        yield f"The node has {unit}, but no {unit}.service. Its drop-in counts once systemd runs it by that name."


def _is_masked(tree: Tree, unit: str) -> bool:
    return any(tree.is_masked(f"{directory}/{unit}.service") for directory in UNIT_DIRECTORIES)


def _is_installed(grant: Grant, tree: Tree) -> bool:
    """By the files that show it where no unit does, as in an image that is half built, or a copy of /etc."""
    paths = grant.program.installed_if if grant.program else ()
    return any(name in tree.names(folder) for folder, name in map(posixpath.split, paths))
