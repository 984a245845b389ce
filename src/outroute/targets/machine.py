"""A machine that has yet to boot: the `node` target's files, and the commands that put them into effect."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from outroute.analysis.findings import Finding
from outroute.cluster.calls.call import METADATA_ADDRESS
from outroute.cluster.effective.units import OWN_DIRECTORY
from outroute.cluster.tree import MemoryTree
from outroute.formats.environment_file import write_environment_file
from outroute.formats.managed_block import BEGIN
from outroute.formats.untyped import text_at
from outroute.location import Location
from outroute.plan.grants import Grant
from outroute.plan.model import Plan
from outroute.programs.hooks.dnf import DNF_FILES
from outroute.programs.model import Form
from outroute.routing.destination import Destination
from outroute.routing.variables import COMMON_VARIABLES
from outroute.targets.limits import credentials_refusals
from outroute.targets.node import node_files, node_grants
from outroute.targets.node.conflicts import beaten_findings
from outroute.targets.output import HEADER, PRIVATE, File, Materials, Output

WITH_PROXY = f"{OWN_DIRECTORY}/with-proxy"
BOOTSTRAP_ENV = f"{OWN_DIRECTORY}/bootstrap.env"
# Commands that do nothing. They mark outroute's own in a list that holds the user's too.
_BEGIN, _END = ": outroute begin", ": outroute end"
_UNSET = f"unset {' '.join(COMMON_VARIABLES)}"
# For a file whose content is encoded, elsewhere, or without a header. Users keep files of their own in the folder.
_OWN_PATH = re.compile(
    rf"^{OWN_DIRECTORY}/(?:[\w-]+\.env|relay-[^/]+|with-proxy|first-boot\.sh)$"
    r"|[/-]outroute(?:\.conf|\.yaml|-\d+\.crt|-\d+\.pem)$|/systemd/system/outroute-(?:relay|credentials)-"
)
_SETS_A_PROXY = re.compile(r"\bexport\b[^\n]*_proxy|(?:\.|source) +/etc/(?:environment|profile)", re.IGNORECASE)


def machine_grants(plan: Plan) -> list[Grant]:
    on_node = node_grants(plan)
    return [grant for name, grant in plan.grants.items() if grant in on_node or name == "bootstrap"]


def has_work(plan: Plan, grants: Sequence[Grant]) -> bool:
    """Static pods have no settings here, but trust only the CAs of their node."""
    has_static = any(grant.form is Form.STATIC_POD for grant in plan.grants.values())
    return bool(grants or (has_static and plan.planner.policy.spec.trusted_ca))


def note_unreached(output: Output, plan: Plan, grants: Sequence[Grant]) -> None:
    others = plan.other_than(grant for grant in grants if grant.form is not Form.STATIC_POD)
    output.leave(others, "Use `--target kubeadm` for the control plane, and `outroute inject` for pods.")


def machine_files(plan: Plan, grants: Sequence[Grant], materials: Materials) -> list[File]:
    """The content of a shared file is what to append to the image's own."""
    materials = replace(materials, node=MemoryTree())
    files = [_as_addition(file) if file.is_shared else file for file in node_files(plan, list(grants), materials)]
    for grant in grants:
        if grant.component == "bootstrap":
            files += _bootstrap_files(grant, materials)
    return sorted(files, key=lambda file: file.path)


def own_file_findings(
    plan: Plan, grants: Sequence[Grant], theirs: Mapping[str, str], ours: Iterable[File], location: Location
) -> list[Finding]:
    """The user's boot files, by path, that would beat outroute's."""
    files = [file for file in ours if not is_certificate(file)]
    if not (theirs := {path: text for path, text in theirs.items() if "prox" in text.lower()}):
        return []
    written = {file.path: (theirs.get(file.path, "") if file.is_shared else "") + file.content for file in files}
    units = [grant for grant in grants if grant.form in (Form.UNIT, Form.HOST)]
    return [
        replace(finding, fix=f"Remove that setting from your {finding.location.file}.", location=location)
        for finding in beaten_findings(units, MemoryTree({**theirs, **written}), written, plan.planner.catalog)
        if finding.location and finding.location.file in theirs
    ]


def plain_files(entries: Iterable[Any], *content: str) -> dict[str, str]:
    """By path, the user's files whose text stands in their entry, under the keys in `content`."""
    found = {text_at(entry, "path"): text_at(entry, *content) for entry in entries}
    return {path: text for path, text in found.items() if not is_own_file(path, text)}


def _as_addition(file: File) -> File:
    """The image's file may lack its last newline, and dnf's may end in another section."""
    content = file.content
    if file.path in DNF_FILES:
        content = content.replace(f"[main]\n{BEGIN}", f"{BEGIN}[main]\n")
    return replace(file, content=f"\n{content}")


def _bootstrap_files(grant: Grant, materials: Materials) -> Iterator[File]:
    yield File(BOOTSTRAP_ENV, HEADER + write_environment_file(materials.env(grant)), PRIVATE)
    yield File(WITH_PROXY, f'#!/bin/sh\n{HEADER}set -a\n. {BOOTSTRAP_ENV}\nexec "$@"\n', 0o755)


def is_certificate(file: File) -> bool:
    return re.search(r"/outroute-\d+\.crt$", file.path) is not None


def for_flatcar(path: str) -> str:
    """/usr is read-only there, and a file that Ignition cannot write stops the boot."""
    return re.sub(r"^/usr/local/share/ca-certificates/(.*)\.crt$", r"/etc/ssl/certs/\1.pem", path)


def is_own_file(path: str, content: str) -> bool:
    return _OWN_PATH.search(path) is not None or is_own_text(content)


def is_own_text(content: str) -> bool:
    return content.startswith((HEADER, f"\n{BEGIN}"))


def download_functions(grants: Iterable[Grant]) -> list[str]:
    """Later commands share this shell. An export would reach kubeadm, and a function cannot."""
    if not any(grant.component == "bootstrap" for grant in grants):
        return []
    return [f'{program}() {{ {WITH_PROXY} {program} "$@"; }}' for program in ("curl", "wget")]


def download_findings(grants: Iterable[Grant]) -> list[Finding]:
    """Boot scripts ask the metadata service with the same curl that now has a proxy."""
    metadata = Destination("http", METADATA_ADDRESS)
    message = f"With this proxy, a boot command's own call to the metadata service ({METADATA_ADDRESS}) goes to it too."
    return [
        Finding(
            "inside-call-proxied", "warning", "bootstrap", message, "Add `auto:metadata` to noProxy.", METADATA_ADDRESS
        )
        for grant in grants
        if grant.component == "bootstrap" and grant.scope.router.decide(metadata).route == "proxy"
    ]


def unset_commands(plan: Plan, others: Iterable[Any] = ()) -> list[str]:
    """Clears the shell for kubeadm, if the policy or the commands in `others` may have filled it."""
    is_filled = {"systemd", "shell"} & plan.grants.keys() or any(map(sets_a_proxy, others))
    return [_UNSET] if is_filled else []


def sets_a_proxy(command: Any) -> bool:
    return isinstance(command, str) and _SETS_A_PROXY.search(command) is not None


def marked(commands: Sequence[str]) -> list[str]:
    return [_BEGIN, *commands, _END] if commands else []


def without_marked(commands: Iterable[Any]) -> list[Any]:
    kept = list(commands)
    while _BEGIN in kept and _END in kept[kept.index(_BEGIN) :]:
        start = kept.index(_BEGIN)
        del kept[start : kept.index(_END, start) + 1]
    return kept


def embedding_refusals(grants: Iterable[Grant], materials: Materials, where: str) -> list[Finding]:
    """`where` says who could read a password that was written into this target."""
    fix = "Pass --embed-credentials to accept that, or have the proxy admit the nodes by address."
    return credentials_refusals(
        () if materials.embed_credentials else grants, f"The proxy's password would stand in {where}.", fix
    )
