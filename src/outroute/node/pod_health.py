"""Whether a static pod works, as seen from the node itself."""

import contextlib
import http.client
import posixpath
import ssl
from collections.abc import Iterator
from pathlib import Path

from outroute.cluster.effective.containers import container_settings
from outroute.cluster.workloads import Container, Workload
from outroute.formats.untyped import dig, list_at, text_at
from outroute.routing.destination import Destination, parse_address
from outroute.routing.variables import is_proxy_variable

_TIMEOUT = 3


def pod_processes(pod: Workload) -> dict[int, dict[str, str]]:
    """The environments of a static pod's main container. They are found in /proc, which needs no runtime's tools."""
    container = _main_container(pod)
    found = {}
    for folder in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if _is_run_as(container, _words(folder / "cmdline")):
                found[int(folder.name)] = dict(word.partition("=")[::2] for word in _words(folder / "environ"))
    return found


def renewed_processes(old: Workload, new: Workload) -> list[int]:
    """Those that run the new manifest, once none runs the old."""
    before, after = _proxy_settings(old), _proxy_settings(new)
    processes = pod_processes(new)
    is_renewed = all(
        env.get(name) == after[name] if name in after else env.get(name) != before[name]
        for env in processes.values()
        for name in {*before, *after}
    )
    return sorted(processes) if is_renewed else []


def has_probe(pod: Workload) -> bool:
    return any(_http_probes(pod))


def passes_probe(pod: Workload) -> bool:
    """Ask what the kubelet asks. False for a pod whose probe cannot be reached from the node."""
    return next((_answers(server, path) for server, path in _http_probes(pod)), False)


def _main_container(pod: Workload) -> Container:
    return next(container for container in pod.containers if container.location.path[-2] == "containers")


def _proxy_settings(pod: Workload) -> dict[str, str]:
    settings = container_settings(_main_container(pod), "", {})
    return {
        name: setting.value
        for name, setting in settings.items()
        if is_proxy_variable(name) and setting.value is not None and "$(" not in setting.value
    }


def _words(path: Path) -> list[str]:
    return path.read_bytes().decode(errors="replace").split("\0")


def _is_run_as(container: Container, words: list[str]) -> bool:
    """By its flags too, since a node may also host other clusters' control planes in pods."""
    arguments = container.arguments
    programs = {container.name, *map(posixpath.basename, arguments[:1] if dig(container.data, "command") else ())}
    flags = {word for word in arguments if word.startswith("--") and "$" not in word}
    return posixpath.basename(words[0]) in programs and flags.issubset(words)


def _http_probes(pod: Workload) -> Iterator[tuple[Destination, str]]:
    container = _main_container(pod).data
    ports = {text_at(port, "name"): dig(port, "containerPort") for port in list_at(container, "ports")}
    for kind in ("readinessProbe", "livenessProbe"):
        probe = dig(container, kind, "httpGet")
        host = text_at(probe, "host") or ("127.0.0.1" if pod.spec.get("hostNetwork") else "")
        port = ports.get(text_at(probe, "port"), dig(probe, "port"))
        address = parse_address(host)
        if host and isinstance(port, int) and not (address and address.is_link_local):
            yield Destination(text_at(probe, "scheme").lower() or "http", host, port), text_at(probe, "path") or "/"


def _answers(server: Destination, path: str) -> bool:
    # Like the kubelet's own probes: no proxy, and no check of the certificate.
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    try:
        connection = (
            http.client.HTTPSConnection(server.host, server.port, timeout=_TIMEOUT, context=context)
            if server.scheme == "https"
            else http.client.HTTPConnection(server.host, server.port, timeout=_TIMEOUT)
        )
        with contextlib.closing(connection):
            connection.request("GET", path)
            return 200 <= connection.getresponse().status < 400
    except (OSError, ValueError, http.client.HTTPException):
        return False
