"""https:// in front of a proxy that speaks plain HTTP."""

from collections.abc import Iterator

from outroute.audit.callers import Caller
from outroute.audit.corrections import set_to, subject_of
from outroute.audit.rules.rule import Cause, Rule
from outroute.audit.scene import Scene
from outroute.audit.site import proxy_server
from outroute.audit.variables import proxies_in


def _causes(caller: Caller, scene: Scene) -> Iterator[Cause]:
    secure = [name for name, value in proxies_in(caller.env).items() if value.lower().startswith("https://")]
    for value, names in caller.by_value(secure):
        if (server := proxy_server(value)) and str(server) in scene.plain_proxies:
            right = f"http://{value[8:]}"
            yield Cause(
                f"{subject_of(caller, names)} has the scheme of {server.url}, which asks for TLS to the proxy itself, "
                "but the same host and port are also given with http://.",
                set_to(caller, names, right),
                caller.settings[names[0]].origin,
                mended=dict.fromkeys(names, right),
                symptom="proxyconnect tcp: tls: first record does not look like a TLS handshake",
            )


RULE = Rule(
    "proxy-scheme",
    "A proxy is given with https:// although it speaks plain HTTP.",
    "The scheme says how to reach the proxy, not which calls it carries: write http://.",
    _causes,
)
