"""The `cloud-init` target: user data, alone or merged into the user's own."""

import base64
import gzip
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from outroute.analysis.findings import Finding
from outroute.cluster.manifest import Manifest, embedded_documents
from outroute.errors import InputError
from outroute.formats import multipart
from outroute.formats.untyped import dig, list_at, text_at
from outroute.formats.yaml_documents import dump_documents
from outroute.location import Location
from outroute.plan.grants import Grant
from outroute.plan.model import Plan
from outroute.targets import machine
from outroute.targets.editing import Object, check_shape, load_mapping, put, rewritten
from outroute.targets.limits import is_barred, limit
from outroute.targets.node import steps_after
from outroute.targets.node.ca_stores import install_script
from outroute.targets.node.relay import UNIT_PREFIX, relay_notes
from outroute.targets.output import HEADER, PRIVATE, File, Materials, Output

USER_DATA = "user-data.yaml"
EC2_LIMIT = 16384
_CLOUD_CONFIG = "#cloud-config\n"
# Without this, a later MIME part replaces an earlier one's lists. Ours go first, since the user's may download.
_MERGE_HOW = [{"name": "list", "settings": ["prepend"]}, {"name": "dict", "settings": ["no_replace", "recurse_list"]}]
# Scripts run in the order of their names, so this one comes before the user's and before runcmd.
_SCRIPT_PART, _CONFIG_PART = "00-outroute.sh", "outroute.cfg"
_CERTIFICATE_MARK = "# outroute\n"
_PACKAGE_KEYS = ("packages", "package_update", "package_upgrade")
_DOWNLOAD = re.compile(r"(?<!with-proxy )\b(?:curl|wget)\b[^\n]*(?:://|\$)")


@dataclass(frozen=True)
class _Settings:
    write_files: list[Object]
    certificates: list[str]  # For `ca_certs`.
    # For `bootcmd`. On Rocky, Amazon Linux, Photon and others, all but the newest cloud-init skips `ca_certs`.
    install_certificates: list[str]
    restarts: list[str]
    shell_setup: list[str]  # Has an effect only in the shell that the user's own commands share.


def render_cloud_init(plan: Plan, materials: Materials) -> Output:
    grants = machine.machine_grants(plan)
    readers = "user data, which any process on the machine can fetch from the metadata service"
    output = Output(findings=plan.refusals(grants) + machine.embedding_refusals(grants, materials, readers))
    machine.note_unreached(output, plan, grants)
    has_work = machine.has_work(plan, grants)
    if is_barred(output.findings) or not (has_work or materials.existing):
        return output
    files = machine.machine_files(plan, grants, materials) if has_work else []
    for is_packed in (False, True):
        text = _user_data(_settings(plan, grants, files, is_packed=is_packed), materials.existing)
        if (size := len(text.encode())) <= EC2_LIMIT:
            break
    else:
        message = f"The user data takes {size:,} bytes, and EC2 accepts {EC2_LIMIT:,}."
        fix = f"Use ranges in place of single hosts. Or pass --force and gzip {USER_DATA}, which cloud-init unpacks."
        output.findings.append(Finding("list-too-long", "error", "bootstrap", message, fix))
    is_private = materials.existing or any(grant.scope.credentials for grant in grants)
    output.files.append(File(USER_DATA, text, PRIVATE if is_private else 0o644))
    if materials.existing:
        output.findings += _file_findings(plan, grants, files, *materials.existing)
    _explain(output, plan, grants, materials)
    return output


def _settings(plan: Plan, grants: list[Grant], files: list[File], *, is_packed: bool) -> _Settings:
    certificates = dict.fromkeys(file.content for file in files if machine.is_certificate(file))
    files = [file for file in files if not machine.is_certificate(file)]
    return _Settings(
        [_write_file(file, is_packed) for file in files],
        [] if is_packed else [_CERTIFICATE_MARK + certificate for certificate in certificates],
        [install_script(list(certificates))] if certificates else [],
        [_if_installed(step) for step in steps_after(files)],
        machine.download_functions(grants) + machine.unset_commands(plan),
    )


def _write_file(file: File, is_packed: bool) -> Object:
    entry: Object = {"path": file.path, "permissions": f"{file.mode:04o}"}
    if file.is_shared:
        return entry | {"append": True, "content": file.content}
    packed = base64.b64encode(gzip.compress(file.content.encode(), mtime=0)).decode()
    if is_packed and len(packed) < len(file.content):
        return entry | {"encoding": "gz+b64", "content": packed}
    return entry | {"content": file.content}


def _if_installed(step: str) -> str:
    """A service that a later command installs will start with its settings anyway."""
    if not step.startswith(("systemctl restart", "systemctl try-restart")) or UNIT_PREFIX in step:
        return step
    return step.replace(" restart ", " try-restart ") + " || true"


def _is_cloud_config(text: str) -> bool:
    return text.partition("\n")[0].strip() == _CLOUD_CONFIG.strip()


def _trusted_path(config: Object) -> tuple[str, str]:
    """Beside `ca_certs`, cloud-init would ignore the CAs under the older name."""
    return "ca-certs" if "ca-certs" in config and "ca_certs" not in config else "ca_certs", "trusted"


def _user_data(settings: _Settings, existing: tuple[str, Location] | None) -> str:
    if existing is None or not existing[0].strip():
        return _own_config(settings, settings.restarts)
    text, location = existing
    if _is_cloud_config(text):
        config = load_mapping(text, location)
        for path in (("write_files",), ("bootcmd",), ("runcmd",), _trusted_path(config)):
            check_shape(Manifest(config, location), path, list)
        _merge(config, settings, settings.restarts)
        return rewritten(text, location, config, _CLOUD_CONFIG)
    parts = [part for part in _parts_of(text, location) if part.name not in (_SCRIPT_PART, _CONFIG_PART)]
    if any("ca-certs" in config for config in _configs_in(text, location)):
        settings = replace(settings, certificates=[])  # Beside `ca_certs`, the user's would be ignored.
    if settings.restarts:
        script = "".join(f"{line}\n" for line in ("#!/bin/sh", *settings.restarts))
        parts.append(multipart.make_part(_SCRIPT_PART, "text/x-shellscript", script))
    parts.append(multipart.make_part(_CONFIG_PART, "text/cloud-config", _own_config(settings, [])))
    return multipart.write_parts(parts, HEADER)


def _own_config(settings: _Settings, restarts: list[str]) -> str:
    config: Object = {"merge_how": _MERGE_HOW}
    _merge(config, settings, restarts)
    return _CLOUD_CONFIG + HEADER + dump_documents(config)


def _merge(config: Object, settings: _Settings, restarts: list[str]) -> None:
    """What an earlier render added is replaced. cloud-init writes files and CAs before it installs packages."""
    files = list_at(config, "write_files")
    files = [entry for entry in files if not machine.is_own_file(text_at(entry, "path"), text_at(entry, "content"))]
    put(config, ("write_files",), files + settings.write_files)
    trusted = [each for each in list_at(config, *_trusted_path(config)) if not str(each).startswith(_CERTIFICATE_MARK)]
    put(config, _trusted_path(config), trusted + settings.certificates)
    for key, ours in (("bootcmd", settings.install_certificates), ("runcmd", restarts + settings.shell_setup)):
        put(config, (key,), machine.marked(ours) + machine.without_marked(list_at(config, key)))


def _parts_of(text: str, location: Location) -> list[multipart.Part]:
    if multipart.is_multipart(text):
        try:
            return multipart.parse_parts(text)
        except ValueError as error:
            raise InputError(str(error), location) from None
    if not text.startswith("#"):
        raise InputError("is not user data; its first line must be `#cloud-config` or `#!`", location)
    # cloud-init tells a plain part's kind by its first line, as it does for the whole.
    return [multipart.make_part("user-data", "text/plain", text)]


def _configs_in(text: str, location: Location) -> list[Object]:
    """The user's cloud-config, or each such part of the user's MIME."""
    if _is_cloud_config(text):
        return [load_mapping(text, location)]
    parts = _parts_of(text, location) if text.strip() else []
    texts = (part.content for part in parts if part.name != _CONFIG_PART and "#cloud-config" in part.content)
    return [data for each in texts for data, _ in embedded_documents(each, location.file) if isinstance(data, dict)]


def _file_findings(plan: Plan, grants: list[Grant], files: list[File], text: str, where: Location) -> Iterator[Finding]:
    entries = [entry for config in _configs_in(text, where) for entry in list_at(config, "write_files")]
    yield from machine.own_file_findings(plan, grants, machine.plain_files(entries, "content"), files, where)
    shared = {file.path for file in files if file.is_shared}
    for entry in entries:
        # In MIME, outroute's entries come first.
        is_later = dig(entry, "defer") or not _is_cloud_config(text)
        if is_later and text_at(entry, "path") in shared and not dig(entry, "append"):
            message = f"Your `write_files` replaces {entry['path']} after outroute has added to it."
            fix = "Give that entry `append: true`."
            yield Finding("hand-made-wins", "error", grants[0].component, message, fix, location=where)


def _explain(output: Output, plan: Plan, grants: list[Grant], materials: Materials) -> None:
    output.findings += machine.download_findings(grants)
    for grant in grants:
        if grant.component in ("apt", "dnf") and grant.relay_port:
            message = "cloud-init installs `packages` before the relay starts, so those downloads fail."
            output.findings.append(limit(grant, message, "Install them in `runcmd`.", is_error=False))
    if materials.existing:
        output.findings += _own_user_data_findings(plan, *materials.existing)
    if "bootstrap" in plan.grants:
        output.notes.append(f"curl and wget in `runcmd` use the proxy. Put {machine.WITH_PROXY} before other commands.")
    if not materials.existing:
        output.notes.append("To keep user data of your own, pass it with --into, or make this its last MIME part.")
    output.notes += relay_notes(grants)


def _own_user_data_findings(plan: Plan, text: str, location: Location) -> Iterator[Finding]:
    """What the user's own part does that outroute's cannot mend."""
    if machine.sets_a_proxy(text):
        message = (
            "The user data exports proxy variables itself, and a later kubeadm copies them into the control plane."
        )
        fix = "Delete those lines, and add `bootstrap` to a scope for the downloads that needed them."
        yield Finding("inherited-proxy", "warning", "kubeadm", message, fix, None, location)
    if plan.planner.policy.spec.cluster.direct_egress == "allowed":
        return
    config = load_mapping(text, location) if _is_cloud_config(text) else {}
    if any(map(config.get, _PACKAGE_KEYS)) and not plan.grants.keys() & {"apt", "dnf"}:
        message = "The user data installs or updates packages, and the package manager gets no proxy."
        yield Finding(
            "outside-call-direct", "warning", "apt", message, "Add `apt` or `dnf` to a scope.", None, location
        )
    if "bootstrap" not in plan.grants:
        return
    if _DOWNLOAD.search(" ".join(map(str, list_at(config, "bootcmd")))):
        message = "`bootcmd` runs before any file is written, so its downloads get no proxy."
        yield Finding("platform-limit", "warning", "bootstrap", message, "Move them to `runcmd`.", None, location)
    if text.startswith("#!") and _DOWNLOAD.search(text):
        message = "The script runs in a shell of its own, so its downloads get no proxy."
        fix = f"Put {machine.WITH_PROXY} before each curl and wget in it."
        yield Finding("platform-limit", "warning", "bootstrap", message, fix, None, location)
