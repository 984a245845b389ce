"""The table of client models."""

from collections.abc import Mapping

from outroute.errors import InputError, suggest
from outroute.routing.clients.add_ons import DOTNET, FABRIC8, FLUENT_BIT, KEYCLOAK, KEYCLOAK_26_7, REQWEST, VECTOR
from outroute.routing.clients.apt import APT
from outroute.routing.clients.client import Client
from outroute.routing.clients.curl import CURL_7_85, CURL_7_88, CURL_8, DNF
from outroute.routing.clients.go import GO
from outroute.routing.clients.grpc import GRPC_CORE, GRPC_GO, GRPC_GO_1_70
from outroute.routing.clients.httpx import HTTPX
from outroute.routing.clients.java import JAVA
from outroute.routing.clients.node import NODE, NODE_HTTP
from outroute.routing.clients.portable import portable
from outroute.routing.clients.python import AIOHTTP, BOTOCORE, REQUESTS, URLLIB
from outroute.routing.clients.ruby import RUBY
from outroute.routing.clients.wget import WGET
from outroute.routing.decision import Decision
from outroute.routing.destination import Destination, parse_address

MEASURED: tuple[Client, ...] = (GO, CURL_7_85, CURL_7_88, CURL_8, WGET, APT, NODE, NODE_HTTP, JAVA, RUBY)
MEASURED += (URLLIB, REQUESTS, HTTPX, AIOHTTP, BOTOCORE)
# Java reads no proxy variable, and apt calls nothing but mirrors.
DEFAULT = portable([client for client in MEASURED if client is not JAVA], unlikely=[APT])
# `explain` asks these only by name, and the default spelling is not made for them.
OF_ADD_ONS = (GRPC_GO, GRPC_GO_1_70, GRPC_CORE, FLUENT_BIT, DOTNET, REQWEST, VECTOR, KEYCLOAK, KEYCLOAK_26_7, FABRIC8)
CLIENTS = {client.id: client for client in (*MEASURED, DNF, *OF_ADD_ONS, DEFAULT)} | {"curl": CURL_8}


def client_named(name: str) -> Client:
    if name not in CLIENTS:
        raise InputError(f"unknown client `{name}`: {suggest(name, CLIENTS)}")
    return CLIENTS[name]


def route(url: str, env: Mapping[str, str], client: str = "go", resolves_to: str | None = None) -> Decision:
    """Predict which way `client` sends `url` under the variables in `env`. Does no I/O.

    `resolves_to` is the address of the URL's host, for a client that looks it up before deciding.
    Raises ValueError for an unknown client or a URL without an http, https, ws or wss host.
    """
    resolved = parse_address(resolves_to) if resolves_to else None
    return client_named(client).decide(Destination.parse_loosely(url), env, resolved)
