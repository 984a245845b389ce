"""The calls that a container's files and a controller's custom resources name. All are optional."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache

from outroute.cluster.calls.call import Call, Side, call_to, configured_call
from outroute.cluster.calls.named import Named, script_calls, value_calls
from outroute.cluster.cloud.aws import domain_of, is_region
from outroute.cluster.commands import commands_of
from outroute.cluster.discovery.flags import kubeconfig_proxies
from outroute.cluster.facts import Facts
from outroute.cluster.loaded_files import LoadedFile, prepares_files
from outroute.cluster.manifest import Manifest
from outroute.cluster.process import Process
from outroute.cluster.proxy_values import ProxyValue, proxies_in_file, proxies_in_object
from outroute.formats.config_values import Value, file_values, values_in
from outroute.location import Location
from outroute.routing.decision import Decision
from outroute.routing.destination import Destination, is_host_name

# Text for people and browsers, and rules that merely match on a URL.
_FOR_PEOPLE = re.compile(
    r"(?:^|_)(?:annotations?|labels?|links?|description|summary|message|text|title|templates?|comments?|help|icon|"
    r"avatar|favicon|runbook|documentation|license|about|terms|support|contact|redirect|cors|origins?|schema|xmlns|"
    r"regex|regexp|pattern|relabel|relabelings|ingress|subject|subjects|panels|dashboard|maintainers|scopes?)(?:_|$)"
)
_NAMES_A_SERVER = re.compile(
    r"url|uri|endpoint|host|server|addr|issuer|repo|registry|hook|api|upstream|target|source|remote|mirror|backend|"
    r"jwks|dsn|directory|sink|gateway"
)
_NOT_CONFIGURATION = (
    ".sh",
    ".bash",
    ".py",
    ".js",
    ".lua",
    ".rb",
    ".html",
    ".css",
    ".md",
    ".tmpl",
    ".tpl",
    ".crt",
    ".pem",
)
_HTTP_PORTS = ("80", "443", "3100", "4318", "8080", "8086", "8088", "8200", "9090", "9200")
_PLACEHOLDERS = ("example.com", "example.org", "example.net", "w3.org", "json-schema.org")
_HAS_A_DESTINATION = re.compile(r"://|[a-z]:\d\d|[a-z0-9]\.[a-z]{2}")
_HAS_A_LIST = re.compile(r"no[n_-]*proxy|bypass|exclu", re.IGNORECASE)
# Dashboards only link, and nginx reads no proxy variable.
_CALLS_NOTHING = re.compile(r'"panels"|proxy_pass')
_NAMES_A_BUCKET = re.compile(r"bucket(?:_?names?)?$")
_BUCKET = re.compile(r"[a-z0-9][a-z0-9-]{1,61}[a-z0-9]")
_ANOTHER_STORE = re.compile(r"(?:s3|aws|storage|store|bucket|minio|^config).*(?:endpoint|url)|^endpoint")
_GIT_OVER_SSH = re.compile(r"\bgit@(github\.com|gitlab\.com|bitbucket\.org|ssh\.dev\.azure\.com)[:/]")
_ONE_URL = re.compile(r"https?://\S+")


def by_own_setting(name: str) -> Decision:
    return Decision("unknown", f"its own setting {name} names a proxy, and may decide")


def file_calls_of(process: Process, files: Sequence[LoadedFile], facts: Facts) -> Iterator[Call]:
    container, workload = process.container, process.workload
    assert container and workload
    if len(workload.containers) > 1 and prepares_files(container):
        return
    for name, text, origin in files:
        if "ucket" in text and not name.endswith(_NOT_CONFIGURATION):
            yield from bucket_calls(file_values(name, text), f"named in {name}", origin, facts)
        if not (values := _destinations_in(name, text)):
            continue
        proxies = proxies_in_file(name, text, origin)
        through = kubeconfig_proxies(text, name) if proxies and "proxy-url" in text else {}
        for value in values:
            for call in _calls_in(value, f"named in {name}", origin, workload.manifest.namespace, facts):
                if stated := through.get(call.destinations[0]):
                    yield replace(call, stated_route=stated)
                else:
                    yield _beside(call, value, proxies, has_list=bool(_HAS_A_LIST.search(text)))


def mounted_script_calls(
    process: Process, files: Sequence[LoadedFile], values: Mapping[str, str], facts: Facts
) -> Iterator[Named]:
    """Those of a mounted shell script that its command runs."""
    run = {word.rpartition("/")[2] for command in commands_of(process.arguments) for word in command[:3]}
    for name, text, origin in files:
        if name in run and (name.endswith(".sh") or re.match(r"#!.*sh\b", text)):
            for named in script_calls(process, text, f"named in {name}", origin, values, facts):
                yield replace(named, call=replace(named.call, is_optional=True))


def bucket_calls(values: Sequence[Value], purpose: str, origin: Location, facts: Facts) -> Iterator[Call]:
    """A bucket and one of AWS's regions make a host, unless an endpoint of another store is named."""
    keyed = [("_".join(value.names[-3:]), value.text) for value in values if value.text]
    regions = {text for key, text in keyed if key.endswith("region") and is_region(text)}
    if len(regions) != 1 or any(_ANOTHER_STORE.search(key) and ".amazonaws." not in text for key, text in keyed):
        return
    [region] = regions
    for bucket in (text for key, text in keyed if _NAMES_A_BUCKET.search(key) and _BUCKET.fullmatch(text)):
        if host := Destination.parse_or_none(f"{bucket}.s3.{region}.{domain_of(region)}"):
            yield replace(configured_call(host, purpose, facts, origin), is_optional=True)


def ssh_calls(texts: Iterable[tuple[str, Location]]) -> Iterator[Call]:
    """Git over SSH to a public forge. Being no HTTP call, it is an example, which nothing dials."""
    for text, origin in texts:
        if match := _GIT_OVER_SSH.search(text):
            call = call_to(Destination("https", match[1], 22), "git over SSH", Side.OUTSIDE, origin=origin)
            route = Decision("direct", "SSH reads no proxy variable")
            yield replace(call, is_example=True, is_optional=True, source="configured", stated_route=route)


def object_calls(manifest: Manifest, facts: Facts) -> list[Call]:
    """The URLs in a custom resource's spec."""
    values = _naming_destinations(values_in(manifest.data.get("spec"), ("spec",)))
    proxies = list(proxies_in_object(manifest)) if values else []
    purpose = f"named in a {manifest.kind}"
    return [
        _beside(call, value, proxies, has_list=bool(proxies and _HAS_A_LIST.search(str(manifest.data))))
        for value in values
        for call in _calls_in(value, purpose, manifest.location.at(*value.keys), manifest.namespace, facts)
    ]


def _beside(call: Call, value: Value, proxies: Sequence[ProxyValue], *, has_list: bool) -> Call:
    """A proxy in the destination's own block is surely for it. One elsewhere may be for any call to the outside."""
    block = value.keys[:-1]
    own = [
        p for p in proxies if p.is_sure and block and p.keys[: len(block)] == block and len(p.keys) <= len(block) + 2
    ]
    if own and not has_list:
        reason = f"{own[0].name} beside it names a proxy"
        return replace(call, stated_route=Decision("proxy", reason, own[0].server.url, own[0].name))
    if own or (proxies and (call.side is not Side.CLUSTER or len(proxies[0].keys) <= 3)):
        return replace(call, stated_route=by_own_setting((own or proxies)[0].name))
    return call


@lru_cache(maxsize=2048)
def _destinations_in(name: str, text: str) -> list[Value]:
    if name.endswith(_NOT_CONFIGURATION) or _CALLS_NOTHING.search(text):
        return []
    if not (_HAS_A_DESTINATION.search(text) or "ort" in text):
        return []
    if _ONE_URL.fullmatch(text.strip()):
        return _naming_destinations([Value((name,), text.strip())])
    values = file_values(name, text)
    return _naming_destinations([*values, *_hosts_with_ports(values)])


def _hosts_with_ports(values: Sequence[Value]) -> Iterator[Value]:
    """`host` with a `port` beside it, as a URL. Only the ports of HTTP servers tell the protocol."""
    for index, host in enumerate(values):
        if host.names[-1:] == ["host"] and is_host_name(host.text):
            near = (*values[index + 1 : index + 4], *values[max(index - 2, 0) : index])
            beside = (value for value in near if value.keys[:-1] == host.keys[:-1])
            port = next((value.text for value in beside if value.names[-1:] == ["port"]), "")
            if port in _HTTP_PORTS:
                yield Value(host.keys, f"{'https' if port == '443' else 'http'}://{host.text}:{port}")


def _naming_destinations(values: Iterable[Value]) -> list[Value]:
    return [
        value
        for value in values
        if "\n" not in value.text.strip()
        and _HAS_A_DESTINATION.search(value.text)
        and not any(map(_FOR_PEOPLE.search, value.names))
    ]


def _calls_in(value: Value, purpose: str, origin: Location, namespace: str, facts: Facts) -> Iterator[Call]:
    """A Service's URL counts under any key. Anything else needs a key that names a server."""
    key = "_".join(value.names[-2:])
    names_a_server = bool(_NAMES_A_SERVER.search(key))
    for call in value_calls(key, value.text, purpose, origin, namespace, facts):
        if call.needs == "loopback" or _is_placeholder(call.destinations[0]):
            continue
        if call.side is Side.CLUSTER:
            is_call = names_a_server or "://" in value.text
        else:
            is_call = names_a_server and " " not in value.text.replace(", ", ",").strip("[] ")
        if is_call:
            yield replace(call, is_optional=True)


def _is_placeholder(destination: Destination) -> bool:
    return destination.host.removeprefix("www.") in _PLACEHOLDERS
