"""A proxy password where others can read it."""

import re
from collections.abc import Iterator

from outroute.analysis.evidence import path_on_node
from outroute.analysis.findings import Finding
from outroute.analysis.model import Analysis
from outroute.cluster.process import Process, Setting
from outroute.formats.prose import some_of
from outroute.formats.untyped import dig
from outroute.programs.catalog import BUILT_IN
from outroute.programs.model import Form

# Not one that only refers to a variable.
_IN_URL = re.compile(r"^\W*(?:\w+://)?[^:@\s]*:(?!//)(?!\$[({]\w+[)}]@).+@[^@]*$", re.DOTALL)
_IN_OPTION = re.compile(r"(?i)proxy_?password=(?!\$[({])\S|proxy[\w-]*[= ](?:\w+://)[^:@\s]*:(?!\$[({])\S+@")
_TO_SECRET = "Move the value to a Secret, and refer to it with `secretKeyRef`."
_TO_FILE = "Move the variables to a file with mode 0600, and name it with `EnvironmentFile=`."
_TO_RELAY = "Remove it, or point the program at a relay that holds the credentials."
_READERS = {
    "pod": ("anyone who may read the workload or its pods", _TO_SECRET),
    "config-map": ("anyone who may read the ConfigMap", _TO_SECRET),
    "unit": ("any local user, with `systemctl show`", _TO_FILE),
    "manager": ("any local user, with `systemctl show`", _TO_FILE),
    "pam": ("any local user", _TO_RELAY),
}
# By a program's `writer`, for the files that anyone may usually read.
_USUALLY_PUBLIC = {
    "apt": "Move the credentials to a file with mode 0600 in /etc/apt/auth.conf.d.",
    "dnf": "Give the file mode 0600.",
    "docker": _TO_FILE,
}


def credential_exposed(analysis: Analysis) -> Iterator[Finding]:
    for process in analysis.processes:
        exposed: dict[tuple[str, str], list[tuple[str, Setting]]] = {}
        for name, setting in _with_passwords(process):
            if reader := _reader(process, setting):
                exposed.setdefault(reader, []).append((setting.written_name or name, setting))
        for (who, fix), found in exposed.items():
            names, origin = some_of(list(dict.fromkeys(name for name, _ in found))), found[0][1].origin
            where = f" in {path_on_node(process.tree, origin)}" if process.tree else ""
            message = f"The proxy's password stands in plain text in {names}{where}, readable by {who}."
            yield Finding(
                "credentials-exposed",
                "warning",
                process.component,
                message,
                f"{fix} Then change the password.",
                None,
                origin,
            )


def _with_passwords(process: Process) -> Iterator[tuple[str, Setting]]:
    # A setting that has no effect any more still shows its password.
    for name, setting in (*process.settings.items(), *process.overridden):
        text, folded = setting.text, name.lower()
        if not text or (setting.inherited_from and process.form is not Form.STATIC_POD):
            continue
        if (
            "proxy" in folded
            and (_IN_URL.match(text) or (re.search("proxy_?pass(word)?$", folded) and "$" not in text))
        ) or ("roxy" in text and _IN_OPTION.search(text)):
            yield name, setting
    if process.container and _IN_OPTION.search(" ".join(process.arguments)):
        yield "its arguments", Setting("", process.location, syntax="pod")


def _reader(process: Process, setting: Setting) -> tuple[str, str] | None:
    if process.form is Form.STATIC_POD and not process.spec:
        return "anyone who may read pods in its namespace, through the mirror pod", _TO_RELAY
    owner = BUILT_IN.by_unit.get(process.unit)
    if owner and owner.exposes_credentials:
        return f"anyone who may read pods in kube-system, since {owner.exposes_credentials}", _TO_RELAY
    if process.spec and process.spec.kind not in ("Secret", "ConfigMap"):
        # With --embed-credentials its author has chosen this.
        is_apart = process.is_managed or _is_from_a_secret(process, setting)
        return None if is_apart else (f"anyone who may read the {process.spec.kind}", "Take the file from a Secret.")
    if setting.syntax == "field" and process.program and process.program.writer in _USUALLY_PUBLIC and process.tree:
        is_private = process.tree.is_private(path_on_node(process.tree, setting.origin))
        if not (is_private or process.is_managed):
            return "other local users", _USUALLY_PUBLIC[str(process.program.writer)]
    return _READERS.get(setting.syntax)


def _is_from_a_secret(process: Process, setting: Setting) -> bool:
    assert process.spec is not None
    return setting.syntax == "file" and bool(dig(process.spec.data, *setting.origin.path, "contentFrom"))
