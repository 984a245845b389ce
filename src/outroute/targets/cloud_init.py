"""The `cloud-init` target: user data, alone or merged into the user's own."""

import base64
import gzip
from dataclasses import dataclass

from outroute.cluster.components import Form
from outroute.cluster.findings import Finding
from outroute.cluster.manifest import Manifest
from outroute.errors import InputError
from outroute.formats import multipart
from outroute.formats.untyped import list_at, text_at, texts_at
from outroute.formats.yaml_documents import dump_documents
from outroute.location import Location
from outroute.plan.grants import Grant
from outroute.plan.model import Plan
from outroute.targets import machine
from outroute.targets.editing import Object
from outroute.targets.fields import check_shape, put
from outroute.targets.merging import load_mapping, rewritten
from outroute.targets.node import steps_after
from outroute.targets.node.relay import UNIT_PREFIX
from outroute.targets.one_setting import limit
from outroute.targets.output import HEADER, PRIVATE, File, Materials, Output

USER_DATA = "user-data.yaml"
EC2_LIMIT = 16384
_CLOUD_CONFIG = "#cloud-config\n"
# Without this, a later MIME part replaces an earlier one's lists. Ours go first, since the user's may download.
_MERGE_HOW = [{"name": "list", "settings": ["prepend"]}, {"name": "dict", "settings": ["no_replace", "recurse_list"]}]
# Scripts run in the order of their names, so this one comes before the user's and before runcmd.
_SCRIPT_PART, _CONFIG_PART = "00-outroute.sh", "outroute.cfg"
_CERTIFICATE_MARK = "# outroute\n"


@dataclass(frozen=True)
class _Settings:
    write_files: list[Object]
    certificates: list[str]
    restarts: list[str]
    shell_setup: list[str]  # Has an effect only in the shell that the user's own commands share.


def render_cloud_init(plan: Plan, materials: Materials) -> Output:
    grants = machine.machine_grants(plan)
    readers = "user data, which any process on the machine can fetch from the metadata service"
    output = Output(findings=plan.refusals(grants) + machine.login_refusals(grants, materials, readers))
    if any(not finding.forceable for finding in output.findings) or not (grants or materials.existing):
        return output
    files = machine.machine_files(plan, grants, materials) if grants else []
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
    _explain(output, plan, grants, materials)
    return output


def _settings(plan: Plan, grants: list[Grant], files: list[File], *, is_packed: bool) -> _Settings:
    certificates = dict.fromkeys(file.content for file in files if machine.is_certificate(file))
    files = [file for file in files if not machine.is_certificate(file)]
    return _Settings(
        [_write_file(file, is_packed) for file in files],
        [_CERTIFICATE_MARK + certificate for certificate in certificates],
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


def _user_data(settings: _Settings, existing: tuple[str, Location] | None) -> str:
    if existing is None or not existing[0].strip():
        return _own_config(settings, settings.restarts)
    text, location = existing
    if text.partition("\n")[0].strip() == _CLOUD_CONFIG.strip():
        config = load_mapping(text, location)
        for path in (("write_files",), ("runcmd",), ("ca_certs", "trusted")):
            check_shape(Manifest(config, location), path, list)
        _merge(config, settings, settings.restarts)
        return rewritten(text, location, config, _CLOUD_CONFIG)
    parts = [part for part in _parts_of(text, location) if part.name not in (_SCRIPT_PART, _CONFIG_PART)]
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
    trusted = [each for each in texts_at(config, "ca_certs", "trusted") if not each.startswith(_CERTIFICATE_MARK)]
    put(config, ("ca_certs", "trusted"), trusted + settings.certificates)
    commands = machine.without_marked(list_at(config, "runcmd"))
    put(config, ("runcmd",), machine.marked(restarts + settings.shell_setup) + commands)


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


def _explain(output: Output, plan: Plan, grants: list[Grant], materials: Materials) -> None:
    output.findings += machine.download_findings(grants)
    for grant in grants:
        if grant.component in ("apt", "dnf") and grant.relay_port:
            message = "cloud-init installs `packages` before the relay starts, so those downloads fail."
            output.findings.append(limit(grant, message, "Install them in `runcmd`.", is_error=False))
    if materials.existing and machine.sets_a_proxy(materials.existing[0]):
        message = (
            "The user data exports proxy variables itself, and a later kubeadm copies them into the control plane."
        )
        fix = "Delete those lines, and add `bootstrap` to a scope for the downloads that needed them."
        output.findings.append(
            Finding("inherited-proxy", "warning", "kubeadm", message, fix, None, materials.existing[1])
        )
    if "bootstrap" in plan.grants:
        output.notes.append(f"curl and wget in `runcmd` use the proxy. Put {machine.WITH_PROXY} before other commands.")
    if not materials.existing:
        output.notes.append("To keep user data of your own, pass it with --into, or make this its last MIME part.")
    reached = [grant for grant in grants if grant.form is not Form.STATIC_POD]
    output.notes += machine.relay_notes(grants) + machine.unreached_note(plan, reached, machine.ELSEWHERE)
