"""The `butane` target: Ignition's source format, for Flatcar and Fedora CoreOS."""

import re
from collections.abc import Iterator, Sequence

from outroute.analysis.findings import Finding
from outroute.cluster.manifest import Manifest
from outroute.errors import InputError
from outroute.formats.prose import some_of
from outroute.formats.systemd_unit import write_unit
from outroute.formats.untyped import dig, list_at, mapping_at, text_at, texts_at
from outroute.formats.yaml_documents import dump_documents
from outroute.location import Location
from outroute.plan.grants import Grant
from outroute.plan.model import Plan
from outroute.routing.clients.go import GO
from outroute.routing.spelling import spell
from outroute.targets import machine
from outroute.targets.editing import Object, check_shape, load_mapping, put, rewritten
from outroute.targets.limits import is_barred, limit
from outroute.targets.node.relay import relay_notes
from outroute.targets.output import HEADER, PRIVATE, File, Materials, Output

CONFIG = "config.bu"
# The oldest version of each that has `ignition.proxy` and is still current.
VERSIONS = {"flatcar": "1.0.0", "fcos": "1.4.0"}
_UNIT_FILE = re.compile(r"/etc/systemd/system/([^/]+?)(?:\.d/([^/]+))?")
_CERTIFICATES = ("ignition", "security", "tls", "certificate_authorities")
_LISTS = (("storage", "files"), ("systemd", "units"), _CERTIFICATES)


def render_butane(plan: Plan, materials: Materials) -> Output:
    config = _base(materials)
    is_flatcar = config["variant"] == "flatcar"
    on_machine = machine.machine_grants(plan)
    grants = [grant for grant in on_machine if grant.component not in ("apt", "dnf")]
    readers = "the Ignition config, which any process on the machine can fetch from the metadata service"
    output = Output(findings=plan.refusals(grants) + machine.embedding_refusals(grants, materials, readers))
    for grant in (grant for grant in on_machine if grant not in grants):
        message = f"This operating system installs nothing with {grant.component}, so it is left out."
        output.findings.append(limit(grant, message, "Take it out of its scope.", is_error=False))
    machine.note_unreached(output, plan, on_machine)
    has_work = machine.has_work(plan, grants)
    if is_barred(output.findings) or not (has_work or materials.existing):
        return output

    files = machine.machine_files(plan, grants, materials) if has_work else []
    # Each system keeps local CAs in one of the two folders that the node target offers.
    files = [f for f in files if not machine.is_certificate(f) or f.path.startswith("/usr/") == is_flatcar]
    _remove_own(config)
    if materials.existing and files:
        output.findings += _own_config_findings(config, plan, grants, files, materials.existing[1])
    for file in files:
        _add_file(config, file)
    if certificates := [file for file in files if machine.is_certificate(file)]:
        authorities = [{"inline": HEADER + file.content} for file in certificates]
        put(config, _CERTIFICATES, list_at(config, *_CERTIFICATES) + authorities)
        if is_flatcar:
            _unit(config, "outroute-trust.service").update(enabled=True, contents=_trust_service(certificates))
    _set_ignition_proxy(config, plan.grants.get("bootstrap"), materials, output)

    text = rewritten(*materials.existing, config) if materials.existing else HEADER + dump_documents(config)
    is_private = materials.existing or any(grant.scope.credentials for grant in grants)
    output.files.append(File(CONFIG, text, PRIVATE if is_private else 0o644))
    output.steps.append(f"butane {CONFIG} --output config.ign")
    for grant in (grant for grant in grants if grant.relay_port and is_flatcar):
        message = "Flatcar's /usr is read-only, and the relay's service runs a program there."
        output.findings.append(limit(grant, message, "Add outroute as a systemd-sysext image.", is_error=False))
    output.notes += relay_notes(grants)
    return output


def _base(materials: Materials) -> Object:
    if materials.existing is None:
        return {"variant": materials.variant, "version": VERSIONS[materials.variant]}
    config, location = load_mapping(*materials.existing), materials.existing[1]
    if text_at(config, "variant") not in VERSIONS:
        raise InputError("is not a Butane config with `variant: flatcar` or `variant: fcos`", location)
    for path in _LISTS:
        check_shape(Manifest(config, location), path, list)
    return config


def _own_config_findings(
    config: Object, plan: Plan, grants: list[Grant], files: list[File], location: Location
) -> Iterator[Finding]:
    """What in the user's config keeps outroute's part from taking effect."""

    def error(message: str, fix: str, *path: str | int) -> Finding:
        component = next(iter(plan.grants))
        return Finding("platform-limit", "error", component, message, fix, location=location.at(*path))

    needs_newer = "bootstrap" in plan.grants or any(map(machine.is_certificate, files))
    if needs_newer and (config["variant"], text_at(config, "version")) == ("fcos", "1.0.0"):
        message = "fcos 1.0.0 has no `ignition.proxy` and no inline CA."
        yield error(message, "Set `version: 1.1.0` or later, which takes all that 1.0.0 does.", "version")
    if mapping_at(config, "ignition", "config", "replace"):
        message = "`ignition.config.replace` makes Ignition drop this config, with outroute's files."
        yield error(message, "Use `ignition.config.merge`, or merge into the config that it names.", "ignition")
    paths = {machine.for_flatcar(file.path) for file in files}
    for key in ("links", "directories"):
        for index, entry in enumerate(list_at(config, "storage", key)):
            if (path := text_at(entry, "path")) in paths:
                message = f"`storage.{key}` has {path}, where outroute writes a file, and Ignition refuses both."
                yield error(message, "Remove that entry.", "storage", key, index)
    theirs = machine.plain_files(list_at(config, "storage", "files"), "contents", "inline")
    for unit in list_at(config, "systemd", "units"):
        path = f"/etc/systemd/system/{text_at(unit, 'name')}"
        theirs[path] = text_at(unit, "contents")
        theirs |= {f"{path}.d/{text_at(each, 'name')}": text_at(each, "contents") for each in list_at(unit, "dropins")}
    yield from machine.own_file_findings(plan, grants, theirs, files, location)


def _remove_own(config: Object) -> None:
    def without(items: list[Object], *path: str) -> list[Object]:
        return [item for item in items if not machine.is_own_text(text_at(item, *path))]

    files = []
    for file in list_at(config, "storage", "files"):
        if text_at(file, "path") == machine.WITH_PROXY:
            put(config, ("ignition", "proxy"), None)  # The same render wrote both, and it may hold a password.
        had_additions = bool(list_at(file, "append"))
        if had_additions:
            put(file, ("append",), without(file["append"], "inline"))
        is_emptied = had_additions and file.keys() <= {"path"}
        if not (is_emptied or machine.is_own_file(text_at(file, "path"), "")):
            files.append(file)
    units = []
    for unit in without(list_at(config, "systemd", "units"), "contents"):
        if had_drop_ins := bool(list_at(unit, "dropins")):
            put(unit, ("dropins",), without(unit["dropins"], "contents"))
        if not (had_drop_ins and unit.keys() <= {"name"}):
            units.append(unit)
    for path, kept in zip(_LISTS, (files, units, without(list_at(config, *_CERTIFICATES), "inline")), strict=True):
        put(config, path, kept)


def _entry(config: Object, path: tuple[str, ...], key: str, value: str) -> Object:
    """Butane refuses two entries for one file or unit, so the user's own is added to."""
    entries = list_at(config, *path)
    entry: Object | None = next((each for each in entries if text_at(each, key) == value), None)
    if entry is None:
        entry = {key: value}
        put(config, path, [*entries, entry])
    return entry


def _unit(config: Object, name: str) -> Object:
    return _entry(config, ("systemd", "units"), "name", name)


def _add_file(config: Object, file: File) -> None:
    if unit_file := _UNIT_FILE.fullmatch(file.path):
        unit = _unit(config, unit_file[1])
        if unit_file[2]:
            unit["dropins"] = [*list_at(unit, "dropins"), {"name": unit_file[2], "contents": file.content}]
        else:
            unit["contents"] = file.content
        return
    entry = _entry(config, ("storage", "files"), "path", machine.for_flatcar(file.path))
    if file.is_shared:
        entry["append"] = [*list_at(entry, "append"), {"inline": file.content}]
    else:
        entry.update(mode=file.mode, overwrite=True, contents={"inline": file.content})


def _trust_service(certificates: Sequence[File]) -> str:
    """Fedora CoreOS rebuilds its bundle by itself, and Flatcar does not."""
    before = " ".join(f"{unit}.service" for unit in certificates[0].restarts)
    unit = [("Description", "Trust the proxy's CA"), *([("Before", before)] if before else [])]
    service = [("Type", "oneshot"), ("ExecStart", "/usr/sbin/update-ca-certificates")]
    return HEADER + write_unit({"Unit": unit, "Service": service, "Install": [("WantedBy", "multi-user.target")]})


def _set_ignition_proxy(config: Object, grant: Grant | None, materials: Materials, output: Output) -> None:
    """Ignition's own downloads, which happen before any service runs."""
    if grant is None:
        if text_at(config, "ignition", "proxy", "https_proxy") or text_at(config, "ignition", "proxy", "http_proxy"):
            output.notes.append("`ignition.proxy` stays as it is, since `bootstrap` is in no scope.")
        return
    if grant.relay_port:
        message = "Ignition downloads before the relay can run."
        output.findings.append(limit(grant, message, "Put `bootstrap` in a scope without `only` and `relay`."))
        return
    env = materials.env(grant)
    proxy: Object = {name: env[name] for name in ("http_proxy", "https_proxy") if name in env}
    words = list(spell(grant.scope.bypass.entries, GO).words)
    put(proxy, ("no_proxy",), words)
    if dig(config, "ignition", "proxy") not in (None, proxy):
        lost = [word for word in texts_at(config, "ignition", "proxy", "no_proxy") if word not in words]
        message = "The policy's settings replace your `ignition.proxy`."
        fix = f"Add to noProxy those of its entries that you need: {some_of(lost)}." if lost else None
        output.findings.append(Finding("own-settings-replaced", "warning", grant.component, message, fix))
    put(config, ("ignition", "proxy"), proxy)
    output.notes.append(f"Ignition's own downloads use the proxy. Put {machine.WITH_PROXY} before other commands.")
    if proxy.get("https_proxy", "").startswith("http://"):
        output.notes.append("Butane warns of an http:// proxy for https, so leave out its --strict.")
