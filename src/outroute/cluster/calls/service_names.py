"""The names by which a pod reaches a Service, and where a container's configuration holds them."""

import re
from dataclasses import replace
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from outroute.cluster.calls.call import Call, Side, call_anywhere
from outroute.cluster.effective.containers import Store
from outroute.cluster.facts import Facts
from outroute.cluster.loaded_files import mounted_files
from outroute.cluster.process import Process
from outroute.formats.java_options import without_proxy_options
from outroute.location import Location
from outroute.redaction import without_url_credentials
from outroute.routing.clients.java import OPTION_VARIABLES
from outroute.routing.destination import Destination
from outroute.routing.variables import is_proxy_variable

if TYPE_CHECKING:
    from publicsuffixlist import PublicSuffixList

# Endings that are not in the public DNS, but that companies use for their own hosts.
PRIVATE_ENDINGS = ("internal", "local", "localdomain", "lan", "home.arpa", "intranet")
_RESERVED = (*PRIVATE_ENDINGS, "corp", "home", "private", "example", "test", "invalid", "localhost")
_HOST = r"(?P<host>[a-z](?:[a-z0-9.-]{0,250}[a-z0-9.])?)"
_URL = re.compile(
    rf"(?:(?P<scheme>https?)|grpcs?|wss?|dns):///?(?:[^\s/@]*@)?{_HOST}(?::(?P<port>\d{{1,5}}))?(?![\w${{@-])"
)
_WITH_PORT = re.compile(rf"(?<![\w./:@$-]){_HOST}:(?P<port>\d{{2,5}})(?![\w.:@-])")
# `Host loki`, `"endpoint": "tempo.tracing"`, `--server=api` and the like.
_AFTER_KEY = re.compile(
    rf"(?i:host|server|addr|address|endpoint|target|url|uri|service)s?[\"']?"
    rf"(?:[ \t]*[=:][ \t]*|[ \t]+)[\[\"']{{0,2}}{_HOST}"
    r"(?=[\"',\]]|[ \t]*$)"
)
_NOT_HOSTS = frozenset({"true", "false", "null", "none", "yes", "no", "on", "off", "auto", "default", "localhost"})
_FILE_ENDINGS = (".yaml", ".yml", ".json", ".conf", ".crt", ".key", ".pem", ".txt", ".log", ".sock", ".ini", ".toml")


@cache
def _public_suffixes() -> "PublicSuffixList":
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList(only_icann=True, accept_unknown=False, accept_encoded_idn=False)


@lru_cache(maxsize=4096)
def is_top_level_domain(label: str) -> bool:
    """Whether names outside the cluster end in this label, as they do in `app`, `dev` and `cloud`."""
    return label in _RESERVED or label.startswith("xn--") or bool(_public_suffixes().publicsuffix(f"co.{label}"))


def call_from_pod(
    destination: Destination, purpose: str, facts: Facts, origin: Location | None, namespace: str = ""
) -> Call:
    """In a pod, the DNS search list makes a Service of `name`, `name.namespace` and `pod.name`."""
    call = call_anywhere(destination, purpose, facts, origin)
    if call.side is not Side.OUTSIDE or destination.address:
        return call
    labels = destination.host.split(".")
    is_service = len(labels) == 1 or (labels[-1], labels[-2]) in facts.services or "svc" in labels[2:4]
    peers = facts.services.get((namespace, labels[-1])) if len(labels) == 2 else None
    is_peer = peers is not None and peers.is_headless and not is_top_level_domain(labels[-1])
    if is_service or is_peer or labels[1:] in (["default"], ["kube-system"], [namespace]):
        return replace(call, side=Side.CLUSTER, needs="clusterDNS")
    # Such as `stock.warehouse`, which no public DNS answers. It may still be a host of the company's.
    ending = labels[-1]
    if ending and (len(labels) == 2 or ending == namespace) and not is_top_level_domain(ending):
        return replace(call, side=Side.CLUSTER, needs="clusterDNS", is_optional=True)
    return call


def configured_hosts(process: Process, store: Store, facts: Facts) -> list[Call]:
    """Every in-cluster host that a container's arguments, variables and files name, whatever the protocol.

    One entry too many in its bypass list does no harm, since none of these is a public name.
    """
    namespace = process.workload.manifest.namespace if process.workload else ""
    texts = [" ".join(process.arguments), *process.arguments]
    texts += [f"{name}={s.value}" for name, s in process.settings.items() if s.value and not is_routing_variable(name)]
    texts = [without_proxy_options(text.replace("=-D", "= -D", 1)) if "-D" in text else text for text in texts]
    texts += [text for _, text, _ in mounted_files(process, store)]
    hosts = dict.fromkeys(destination for text in texts for destination in _hosts_in(text))
    return [call for host in hosts if (call := call_from_pod(host, "", facts, None, namespace)).side is Side.CLUSTER]


def is_routing_variable(name: str) -> bool:
    return is_proxy_variable(name) or name in OPTION_VARIABLES


@lru_cache(maxsize=1024)
def _hosts_in(text: str) -> tuple[Destination, ...]:
    """Comment lines are left out."""
    found: dict[Destination, None] = {}
    for line in map(without_url_credentials, text.split("\n")):
        if line.lstrip().startswith(("#", ";", "//")):
            continue
        for match in (match for pattern in (_URL, _WITH_PORT, _AFTER_KEY) for match in pattern.finditer(line)):
            parts = match.groupdict()
            url = f"{parts.get('scheme') or 'http'}://{parts['host']}:{parts.get('port') or ''}".removesuffix(":")
            is_name = parts["host"] not in _NOT_HOSTS and not parts["host"].endswith(_FILE_ENDINGS)
            if is_name and (destination := Destination.parse_or_none(url)):
                found[destination] = None
    return tuple(found)
