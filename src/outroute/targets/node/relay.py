"""The relay as a service on a node: one for each scope whose programs there point at it."""

from collections.abc import Iterable, Iterator, Sequence

from outroute.analysis.scopes import ResolvedScope
from outroute.cluster.effective.units import OWN_DIRECTORY, OWN_DROP_IN
from outroute.formats.systemd_unit import quote_word, write_unit
from outroute.formats.yaml_documents import dump_documents
from outroute.plan.grants import Grant
from outroute.plan.model import Plan
from outroute.plan.relay_policy import CREDENTIALS_COPY_VARIABLE, relay_policy
from outroute.programs.model import Form
from outroute.targets.node.systemd import RELOAD, UNIT_DIRECTORY
from outroute.targets.output import HEADER, PRIVATE, File, Materials

PROGRAM = "/usr/local/bin/outroute"
UNIT_PREFIX = "outroute-relay-"

# MemoryDenyWriteExecute is left out, since Python's ctypes does not load under it everywhere.
_HARDENING = [
    ("DynamicUser", "yes"),
    ("CapabilityBoundingSet", ""),
    ("NoNewPrivileges", "yes"),
    ("UMask", "0077"),
    ("ProtectSystem", "strict"),
    ("ProtectProc", "invisible"),
    *((f"Protect{what}", "yes") for what in ("Home", "Clock", "Hostname", "ControlGroups")),
    *((f"ProtectKernel{what}", "yes") for what in ("Logs", "Modules", "Tunables")),
    *((name, "yes") for name in ("PrivateTmp", "PrivateDevices", "LockPersonality")),
    *((f"Restrict{what}", "yes") for what in ("Namespaces", "Realtime", "SUIDSGID")),
    # glibc asks netlink which address families the node has when it resolves a name.
    ("RestrictAddressFamilies", "AF_INET AF_INET6 AF_UNIX AF_NETLINK"),
    ("SystemCallArchitectures", "native"),
    # What is denied: an older systemd skips a group that it does not know, which would empty a list of the allowed.
    ("SystemCallFilter", "~@clock @cpu-emulation @debug @module @mount @obsolete @privileged @raw-io @reboot @swap"),
    ("SystemCallErrorNumber", "EPERM"),
]


def relay_unit(scope: ResolvedScope) -> str:
    return f"{UNIT_PREFIX}{scope.name}"


def uses_node_relay(grant: Grant) -> bool:
    return grant.relay_port is not None and grant.form is not Form.POD


def relay_notes(grants: Iterable[Grant]) -> list[str]:
    note = f"The relay's service runs {PROGRAM}, so each machine must hold that program (docs/relay.md)."
    return [note] if any(map(uses_node_relay, grants)) else []


def relays_awaited(plan: Plan, users: Sequence[Grant]) -> dict[str, list[str]]:
    """By service, the relays that start before it. The kubelet waits on behalf of its static pods."""
    kubelets = plan.planner.units_of(plan.planner.distribution or "kubelet")
    awaited: dict[str, dict[str, None]] = {}
    for grant in users:
        for unit, _ in kubelets if grant.form is Form.STATIC_POD else grant.units:
            awaited.setdefault(unit, {})[f"{relay_unit(grant.scope)}.service"] = None
    return {unit: list(relays) for unit, relays in awaited.items()}


def relay_files(users: Sequence[Grant], materials: Materials) -> Iterator[File]:
    scopes = list(dict.fromkeys(grant.scope for grant in users))
    for scope in scopes:
        yield from _configuration(scope, materials)
        yield _unit_file(f"{relay_unit(scope)}.service", _service(scope), restarts=(relay_unit(scope),))
        if scope.credentials:
            yield from _credentials_watch(scope)
    if scopes:
        # In place of `systemctl enable`, whose link would outlive these files.
        wanted = " ".join(f"{relay_unit(scope)}.service" for scope in scopes)
        yield _unit_file(f"multi-user.target.d/{OWN_DROP_IN}", {"Unit": [("Wants", wanted)]})


def _unit_file(name: str, sections: dict[str, list[tuple[str, str]]], restarts: tuple[str, ...] = ()) -> File:
    return File(f"{UNIT_DIRECTORY}/{name}", HEADER + write_unit(sections), commands=(RELOAD,), restarts=restarts)


def _path(scope: ResolvedScope, suffix: str) -> str:
    return f"{OWN_DIRECTORY}/relay-{scope.name}.{suffix}"


def _configuration(scope: ResolvedScope, materials: Materials) -> Iterator[File]:
    """A running relay follows these files, so a change to them restarts nothing."""
    certificates = materials.read_certificates() if scope.proxies.has_tls else ()
    if certificates:
        yield File(_path(scope, "crt"), HEADER + "".join(certificates))
    if scope.credentials:
        credentials = materials.read_credentials(scope.credentials)
        yield File(_path(scope, "login"), credentials.file_text, PRIVATE)
    ca_file = f"relay-{scope.name}.crt" if certificates else None
    policy = relay_policy(scope, credentials_file=f"relay-{scope.name}.login", ca_file=ca_file)
    yield File(_path(scope, "yaml"), HEADER + dump_documents(policy))


def _service(scope: ResolvedScope) -> dict[str, list[tuple[str, str]]]:
    unit = [
        ("Description", f"outroute relay for scope {scope.name}"),
        ("After", "network.target"),
        ("StartLimitIntervalSec", "0"),
        *([("Wants", f"outroute-login-{scope.name}.path")] if scope.credentials else []),
    ]
    command = f"{PROGRAM} relay {_path(scope, 'yaml')} --scope {scope.name} --listen 127.0.0.1:{scope.relay_port}"
    service = [
        ("Type", "notify"),
        # In the single-file build, the relay is a child of the process that systemd started.
        ("NotifyAccess", "all"),
        ("KillMode", "mixed"),
        ("ExecStart", command),
        *(_credentials_handover(scope) if scope.credentials else []),
        ("ExecReload", '/bin/sh -c "kill -HUP $MAINPID"'),
        ("Restart", "always"),
        ("RestartSec", "1"),
        ("LimitNOFILE", "65536"),
        *_HARDENING,
    ]
    return {"Unit": unit, "Service": service, "Install": [("WantedBy", "multi-user.target")]}


def _credentials_handover(scope: ResolvedScope) -> list[tuple[str, str]]:
    """How credentials that only root may read reaches a relay that is not root.

    systemd opens StandardInput= afresh for each command, before it drops privileges. LoadCredential=
    would need systemd 247, and a restart for each new password.
    """
    copy = f"/run/{relay_unit(scope)}/login"
    take = f"/bin/sh -c {quote_word(f'cat >{copy}.new && mv {copy}.new {copy}')}"
    return [
        ("StandardInput", f"file:{_path(scope, 'login')}"),
        ("RuntimeDirectory", relay_unit(scope)),
        ("RuntimeDirectoryMode", "0700"),
        ("Environment", f"{CREDENTIALS_COPY_VARIABLE}={copy}"),
        ("ExecStartPre", take),
        ("ExecReload", take),
    ]


def _credentials_watch(scope: ResolvedScope) -> Iterator[File]:
    """Reloads the relay when the credentials change, which drops no connection."""
    name, relay = f"outroute-login-{scope.name}", f"{relay_unit(scope)}.service"
    watch = [("Description", f"Watch the proxy credentials of scope {scope.name}"), ("PartOf", relay)]
    yield _unit_file(f"{name}.path", {"Unit": watch, "Path": [("PathChanged", _path(scope, "login"))]})
    hand_over = {
        "Unit": [("Description", f"Hand new proxy credentials to {relay}"), ("StartLimitIntervalSec", "0")],
        "Service": [("Type", "oneshot"), ("ExecStart", f"/bin/systemctl --no-block try-reload-or-restart {relay}")],
    }
    yield _unit_file(f"{name}.service", hand_over)
