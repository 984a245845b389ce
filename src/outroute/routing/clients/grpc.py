"""gRPC. It asks about `https://ADDRESS` with or without TLS, so HTTP_PROXY does not count for grpc-go."""

from ipaddress import ip_network

from outroute.routing.clients.bypass_list import number
from outroute.routing.clients.client import Client, Env, first_present, first_set, starless_variables
from outroute.routing.clients.go import GO
from outroute.routing.clients.proxy_url import dial, split_url
from outroute.routing.decision import Decision, bypassed, direct, unset
from outroute.routing.destination import Address, Destination


def decide_go(destination: Destination, env: Env, resolved: Address | None) -> Decision:
    """grpc-go with `Dial`, or from 1.71: Go's rules, on the name."""
    return GO.decide(Destination("https", destination.host, destination.port), env, None)


def decide_go_by_address(destination: Destination, env: Env, resolved: Address | None) -> Decision:
    """grpc-go up to 1.70 with `NewClient` or a `dns:///` target, which resolves the name first."""
    if resolved or destination.address or destination.is_loopback:
        return decide_go(Destination("https", str(resolved or destination.host), destination.port), env, None)
    # The benchmarking range stands for an address that no list covers.
    decision = decide_go(Destination("https", "198.18.0.1", destination.port), env, None)
    if decision.route == "proxy" and first_set(env, "NO_PROXY", "no_proxy")[1]:
        return Decision("unknown", "it matches the address that the name resolves to, and never the name")
    return decision


def decide_core(destination: Destination, env: Env, resolved: Address | None) -> Decision:
    """The C core, under C++, Python, Ruby and PHP (http_proxy_mapper.cc). It reads lower-case names only."""
    variable, value = first_present(env, "grpc_proxy", "https_proxy", "http_proxy")
    if not value:
        return unset(variable if variable in env else "https_proxy", env)
    url = split_url(value)
    if url.scheme != "http":
        return direct(f"{variable} does not start with http://, and gRPC then ignores it", variable)
    list_variable, text = first_present(env, "no_grpc_proxy", "no_proxy")
    for word in filter(None, map(str.strip, text.split(","))):
        if f".{destination.host}".endswith("." + word.lower().removeprefix(".")) or _holds(word, destination.address):
            return bypassed(list_variable, word)
    return dial(variable, value, url.host, url.port)


def _holds(word: str, address: Address | None) -> bool:
    try:
        return (
            address is not None
            and number(word.partition("/")[2]) is not None
            and address in ip_network(word, strict=False)
        )
    except ValueError:
        return False


GRPC_GO = Client("grpc-go", decide_go)
GRPC_GO_1_70 = Client("grpc-go-1.70", decide_go_by_address, spelled_as=GRPC_GO)
GRPC_CORE = Client("grpc-core", decide_core, starless_variables, speaks_tls_to_proxy=False)
