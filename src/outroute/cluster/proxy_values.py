"""Values that name a forward proxy, under whatever key a program, a chart or a custom resource has for it."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from outroute.cluster.effective.containers import Store
from outroute.cluster.loaded_files import mounted_files
from outroute.cluster.manifest import Manifest
from outroute.cluster.process import Process
from outroute.formats.command_line import parse_flags
from outroute.formats.config_values import Value, file_values, snake_case, values_in
from outroute.formats.untyped import list_at, mapping_at, text_at
from outroute.location import KeyPath, Location
from outroute.routing.destination import Destination

_ADDRESS = r"(?:url|uri|host|hostname|server|addr|address|endpoint)"
# Matched on the last two keys, so that `proxy: {https: ...}` reads like `proxy_https`.
_NAMES_A_PROXY = re.compile(
    rf"(?:^|_)(?:https?)?proxy(?:_?(?:config|configuration|settings?))?(?:_https?)?(?:_?{_ADDRESS})?$"
)
_SURELY_FORWARD = re.compile(r"(?:https?|all|socks5?|outbound|egress|forward)_?proxy|proxy_https?|(?:^|_)proxy_?url$")
_OTHER_KIND = re.compile(
    r"no[n_]*proxy|(?:reverse|kube|kubectl|auth|oauth2|rbac|sql|ha|go|s3|registry|trusted|tail)_?proxy"
)
_SERVER = re.compile(r"(?:(https?|socks[45][ah]?)://)?(?:\S*@)?(\[[0-9a-f:]+\]|[\w.-]+)(:\d{2,5})?/?", re.IGNORECASE)
_PLAIN_NAME = re.compile(rf"(?:https?_?)?proxy(?:_https?)?(?:_?{_ADDRESS})?")
_PROXY_FIELD = re.compile(r"(?:https?|import)?proxy(?:url|config|settings|secret\w*)?", re.IGNORECASE)
_READ_BY_LIBRARIES = ("global_agent_", "npm_config_", "yarn_", "pip_", "vault_", "grpc_")
_MENTION = re.compile(r"proxy", re.IGNORECASE)


@dataclass(frozen=True)
class ProxyValue:
    name: str  # The key, flag or variable, as it is written.
    server: Destination  # Without the credentials.
    origin: Location
    is_sure: bool  # Its name or scheme rules out a reverse proxy.
    keys: KeyPath = ()  # Its place in its file or object.


def proxy_value(value: Value, origin: Location) -> ProxyValue | None:
    names = value.names
    key = "_".join(names[-2:])
    if "proxy" not in key or not _NAMES_A_PROXY.search(key) or _OTHER_KIND.search(key):
        return None
    if not (match := _SERVER.fullmatch(value.text.strip()[:2048])):
        return None
    scheme, host, port = (match[1] or "").lower(), match[2], match[3] or ""
    is_sure = bool(_SURELY_FORWARD.search(key)) or scheme.startswith("socks")
    if not (scheme or port or ("." in host and (is_sure or re.search(r"host|server", key)))):
        return None
    written = [part for part in value.keys if isinstance(part, str)]
    name = written[-1] if "proxy" in names[-1] else ".".join(written[-2:])
    server = Destination.parse_or_none(f"http://{host}{port}")
    return ProxyValue(name, server, origin, is_sure, value.keys) if server else None


def _proxies_among(values: Iterable[Value], origin: Location) -> list[ProxyValue]:
    return [found for value in values if (found := proxy_value(value, origin))]


@lru_cache(maxsize=2048)
def _mentions_a_proxy(text: str) -> bool:
    return bool(_MENTION.search(text))


def proxies_in_file(name: str, text: str, origin: Location) -> list[ProxyValue]:
    """A key of a ConfigMap or a Secret, which holds one value or a whole file."""
    if found := _mentions_a_proxy(name) and proxy_value(Value((name,), text), origin):
        return [found]
    return _proxies_among(file_values(name, text), origin) if _mentions_a_proxy(text) else []


def holds_a_proxy(data: Any) -> bool:
    return any(proxy_value(value, Location("")) for value in values_in(data))


def may_name_a_proxy(manifest: Manifest) -> bool:
    """Kubernetes' other objects have no such field, and outroute's own are read as what they are."""
    if manifest.kind in ("ConfigMap", "Secret"):
        is_ours = manifest.labels.get("app.kubernetes.io/managed-by") == "outroute"
        return not (is_ours or manifest.name.startswith("outroute-"))
    group = manifest.group
    return "." in group and group != "outroute.dev" and (not group.endswith(".k8s.io") or "kustomize" in group)


def proxies_in_object(manifest: Manifest) -> Iterator[ProxyValue]:
    if manifest.kind in ("ConfigMap", "Secret"):
        for key, text in manifest.entries().items():
            section = "stringData" if key in mapping_at(manifest.data, "stringData") else "data"
            yield from proxies_in_file(key, text, manifest.location.at(section, key))
        return
    for value in values_in({key: part for key, part in manifest.data.items() if key not in ("metadata", "status")}):
        if "\n" in value.text:
            yield from proxies_in_file("", value.text, manifest.location.at(*value.keys))
        elif found := proxy_value(value, manifest.location):
            yield replace(found, origin=manifest.location.at(*value.keys))


def proxy_field(manifest: Manifest) -> str:
    """A field of a custom resource such as `proxy` or `proxySecretRef`. Variables are not among them."""
    for value in values_in(manifest.data.get("spec")):
        keys = [key for key in value.keys if isinstance(key, str)]
        field = next(filter(_PROXY_FIELD.fullmatch, keys), "")
        if field and value.text and not any("env" in key.lower() for key in keys):
            return field
    return ""


def proxies_in_process(process: Process) -> Iterator[ProxyValue]:
    """Those in a container's flags, and in variables that are not the usual ones."""
    for name, setting in process.settings.items():
        is_own = "PROXY" in name.upper() and name.lower() not in ("http_proxy", "https_proxy", "all_proxy", "ftp_proxy")
        if is_own and setting.value and (found := proxy_value(Value((name,), setting.value), setting.origin)):
            yield found
    if any("proxy" in word for word in process.arguments):
        for flag, text in parse_flags(process.arguments).items():
            if not flag.startswith("D") and (found := proxy_value(Value((f"--{flag}",), text), process.location)):
                yield found


def is_nobodys(value: ProxyValue, process: Process, store: Store) -> bool:
    """Whether a variable only looks like a proxy setting. One that bears a prefix may be an unknown program's own."""
    name = value.name
    if name not in process.settings or name.lower().startswith(_READ_BY_LIBRARIES):
        return False
    sources = list_at(process.container.data, "envFrom") if process.container else ()
    is_from_prefix = name.startswith(tuple(filter(None, (text_at(source, "prefix") for source in sources))))
    program = process.program
    is_unlisted = program and name.upper().endswith(("HTTP_PROXY", "HTTPS_PROXY")) and name not in repr(program)
    if not (is_from_prefix or is_unlisted or _PLAIN_NAME.fullmatch(snake_case(name))):
        return False
    texts = [*process.arguments, *(setting.text for setting in process.settings.values())]
    return not any(name in text for text in (*texts, *(file.text for file in mounted_files(process, store))))
