"""From what an error says to what happened: which way the call went, who refused it, and what to do."""

from dataclasses import dataclass, replace
from typing import Literal

from outroute.routing.decision import Route
from outroute.routing.destination import Destination
from outroute.symptoms.patterns import Event, Verdict
from outroute.symptoms.reading import Symptom

_BY_STATUS: dict[int, Verdict] = {
    **dict.fromkeys((401, 407), "password-refused"),
    # A redirect leads to the page that explains the block.
    **dict.fromkeys((302, 303, 307, 403, 405, 451), "destination-denied"),
    **dict.fromkeys((500, 502, 503), "destination-unreachable"),
    504: "timeout",
}
_DIAL_FAILURES: dict[Event, tuple[Verdict, str]] = {
    "dns": ("dns-failure", "its name does not resolve there"),
    "no-route": ("destination-unreachable", "there is no route to it"),
    "refused": ("destination-unreachable", "the connection was refused"),
    "connect-timeout": ("timeout", "the connection timed out"),
    "connect-failed": ("destination-unreachable", "the connection failed"),
}
_NAME_THE_PROXY = "If the client has one, name it with --proxy."
_PROXY_PORTS = (3128, 3129, 8118)
_WEB_PORTS = (80, 443)
_NOT_HTTP_PORTS = (22, 25, 53, 389, 587, 636, 1433, 1521, 2049, 3306, 5432, 5671, 5672, 6379, 9042, 9092, 11211, 27017)


@dataclass(frozen=True)
class Diagnosis:
    verdict: Verdict
    route: Route  # The way that the failed call went.
    message: str
    fix: str


def _is_cluster_name(destination: Destination) -> bool:
    host = destination.host.removesuffix(".")
    return destination.is_loopback or (
        not destination.address
        and ("." not in host or host.endswith((".svc", ".cluster.local")) or ".svc.cluster." in host)
    )


def _is_private(destination: Destination) -> bool:
    # Documentation addresses count as outside, as they do in the analysis.
    address = destination.address
    is_example = destination.host.startswith(("192.0.2.", "198.51.100.", "203.0.113.", "2001:db8:"))
    return address is not None and not address.is_global and not is_example


def _is_inside(destination: Destination) -> bool:
    return _is_cluster_name(destination) or _is_private(destination)


class FailedCall:
    """The call that one error is about: its destination, its proxy, and what may have gone wrong."""

    def __init__(self, symptom: Symptom, given: Destination | None) -> None:
        assert symptom.event
        self.symptom, self.event, self.given = symptom, symptom.event, given
        self.note, self.is_unrelated = "", False
        self.peer = symptom.host("peer")
        named = symptom.host("proxy")
        proxies = {(proxy.host, proxy.port) for proxy in (named, given) if proxy}
        urls = [url for url in symptom.urls if (url.host, url.port) not in proxies]
        stated = symptom.host("destination")
        if stated and (stated.host, stated.port) in proxies:
            # urllib3's pool is the proxy's for an http:// URL.
            self.peer, stated = self.peer or stated, None
        self.destination = next((url for url in urls if not stated or url.host == stated.host), stated)
        self.side = symptom.at or self._side_of_peer()
        named = named or (self.peer if self.side == "proxy" and self.peer != self.destination else None)
        self.proxy = given or (named and replace(named, scheme="http"))
        if self.side == "destination" or (self.side is None and self.event == "untrusted"):
            self.destination = self.destination or self.peer

    def _side_of_peer(self) -> Literal["proxy", "destination"] | None:
        peer, given, destination = self.peer, self.given, self.destination
        if peer is None:
            return None
        if given and peer.host == given.host and peer.written_port in (None, given.port):
            return "proxy"
        if destination and (peer.host == destination.host or peer.written_port == destination.port):
            return "destination"
        if given:
            # A client names the proxy by the address that it resolved, and some leave the port out.
            fits = peer.written_port == given.port or (not peer.written_port and _is_private(peer))
            return "proxy" if peer.address and not given.address and fits else "destination"
        if peer.written_port in _WEB_PORTS or (_is_cluster_name(peer) and not peer.is_loopback):
            return "destination"
        is_another_port = destination and peer.written_port and not _is_inside(destination)
        is_named_so = "proxy" in peer.host.partition(".")[0]
        return "proxy" if is_another_port or is_named_so or peer.written_port in _PROXY_PORTS else "destination"

    def diagnoses(self) -> list[Diagnosis]:
        event = self.event
        if event == "unrelated":
            return self._unrelated(self.symptom.because)
        if event == "bad-proxy-url":
            fix = "Write it as http://HOST:PORT, with no quotes or spaces, and percent-encode the credentials."
            return [
                Diagnosis(
                    "proxy-unreachable", "error", "The client cannot read its proxy's URL, and sent nothing.", fix
                )
            ]
        if event == "plain-proxy":
            return self._plain_or_refused()
        if event == "proxy-answer":
            verdict = self._verdict()
            return [self._answer(verdict)] if verdict else self._refusals()
        if event in ("status", "server-status"):
            return self._status()
        if event == "untrusted":
            return [self._untrusted()]
        if event == "not-tls":
            return self._not_tls()
        if event in _DIAL_FAILURES:
            return self._dial_failure()
        # Whatever a client makes of it, TLS to a plain port is the likeliest cause of a vague failure.
        return [*([self._plain()] if self._is_tls_proxy else []), *self._vague()]

    @property
    def _is_tls_proxy(self) -> bool:
        return self.given is not None and self.given.scheme == "https"

    @property
    def _to(self) -> str:
        return str(self.destination or "the destination")

    @property
    def _the_call(self) -> str:
        return f"The call to {self.destination}" if self.destination else "The call"

    @property
    def _host(self) -> str:
        return self.destination.host if self.destination else "the destination"

    @property
    def _the_proxy(self) -> str:
        if self.proxy is None:
            return "the proxy"
        return f"the proxy {self.proxy if self.proxy.written_port else self.proxy.host}"

    def _unrelated(self, because: str) -> list[Diagnosis]:
        self.note, self.is_unrelated = f"This is not a proxy fault: {because}.", True
        return []

    def _verdict(self) -> Verdict | None:
        by_status, by_words = _BY_STATUS.get(self.symptom.status or 0), self.symptom.verdict
        return by_words if by_words == "dns-failure" else by_status or by_words

    def _answer(self, verdict: Verdict) -> Diagnosis:
        said = " ".join(map(str, filter(None, (self.symptom.status, self.symptom.phrase))))
        went = f"{self._the_call} went to {self._the_proxy}, which"
        effect, fix = {
            "password-refused": (
                "wants credentials, or refused those that it got",
                "Check the user and password, and that they are percent-encoded in the proxy's URL. "
                "A proxy that wants NTLM or Kerberos needs outroute's relay.",
            ),
            "destination-denied": (
                "refused it",
                f"Ask for the proxy to admit {self._host}. If it is one of your own hosts, add it to NO_PROXY.",
            ),
        }.get(
            verdict,
            (
                "could not resolve the name" if verdict == "dns-failure" else "could not reach it",
                f"Check that {self._host} is up. If it is internal, the proxy has no way to it: add it to NO_PROXY.",
            ),
        )
        if self.destination and _is_inside(self.destination):
            host = self.destination.host
            entry = ".svc" if host.endswith(".svc") else host
            fix = f"That destination is internal, so the call should go direct: add `{entry}` to the caller's NO_PROXY."
        return Diagnosis(verdict, "proxy", f"{went} {effect}{f' ({said})' if said else ''}.", fix)

    def _refusals(self) -> list[Diagnosis]:
        verdicts: tuple[Verdict, ...] = ("destination-denied", "destination-unreachable", "password-refused")
        return [self._answer(verdict) for verdict in verdicts]

    def _status(self) -> list[Diagnosis]:
        status, verdict = self.symptom.status, self._verdict()
        if status == 407:
            return [self._answer("password-refused")]
        if status not in (403, 500, 502, 503, 504) or verdict is None:
            return self._unrelated(f"proxies do not refuse a call with {status}, so that is the server's own answer")
        if (
            self.event == "server-status"
            and self.destination
            and self.destination.scheme == "https"
            and self.symptom.urls
        ):
            return self._unrelated(f"the {status} came through TLS, so from the server, unless a proxy inspects TLS")
        if not self.proxy and self.side != "proxy":
            self.note = f"Nothing here shows a proxy, so the {status} may be the server's own. {_NAME_THE_PROXY}"
            return []
        self.note = f"The server itself may have sent the {status}, and then this is not a proxy fault."
        return [self._answer(verdict)]

    def _untrusted(self) -> Diagnosis:
        through = self.side == "proxy" or (self.given is not None and self.side is None)
        message = f"The client does not trust the CA behind the certificate that it got for {self._to}."
        if self.destination and _is_inside(self.destination):
            self.note = (
                "If the call does not go to the proxy, the server's own CA is missing, as from a webhook's caBundle."
            )
            fix = f"A proxy that inspects TLS does this to an internal call: add {self._host} to NO_PROXY."
        else:
            self.note = (
                "The certificate's issuer shows whether that is a proxy that inspects TLS, or the server's own CA."
            )
            fix = "Have the client trust that CA (`trustedCA` in a policy), or the host exempted from inspection."
        return Diagnosis("untrusted-ca", "proxy" if through else "unknown", message, fix)

    def _plain(self) -> Diagnosis:
        return Diagnosis(
            "plain-http-proxy",
            "proxy",
            f"The URL of {self._the_proxy} starts with https://, but it or the client speaks only plain HTTP there.",
            "Write http:// in the proxy's URL, in HTTPS_PROXY too: the scheme says how to reach the proxy.",
        )

    def _plain_or_refused(self) -> list[Diagnosis]:
        is_known_plain = self.given is not None and not self._is_tls_proxy
        return [self._plain(), *([self._unreachable("it closed the connection")] if is_known_plain else [])]

    def _not_tls(self) -> list[Diagnosis]:
        if self._is_tls_proxy or self.symptom.at == "proxy":
            return [self._plain()]
        is_servers = self.symptom.at == "destination"
        if is_servers or (self.destination and _is_inside(self.destination) and not self.given):
            return self._unrelated(f"{self._to} speaks plain HTTP, and was asked for https://")
        message = f"{self._to} answered a TLS handshake with plain text, or a firewall did so in its place."
        other = Diagnosis(
            "tls-failure", "unknown", message[0].upper() + message[1:], "Check the URL's scheme and port."
        )
        return [other, self._plain()] if self.given else [self._plain(), other]

    def _unreachable(self, why: str) -> Diagnosis:
        fix = "Check the proxy's host and port, and that DNS and firewalls let the caller reach it."
        if self.proxy and self.proxy.is_loopback:
            fix = (
                "Check that it runs there. Loopback is the caller's own: in a pod or a container it is not the host's."
            )
        return Diagnosis("proxy-unreachable", "proxy", f"The client could not reach {self._the_proxy}: {why}.", fix)

    def _direct(self, verdict: Verdict, why: str) -> Diagnosis:
        fix = (
            f"If there is no direct way out, set HTTPS_PROXY for the caller and keep {self._host} out of NO_PROXY. "
            "If there is one, check the name, and that the server is up."
        )
        return Diagnosis(verdict, "direct", f"{self._the_call} went direct, past any proxy, and {why}.", fix)

    def _dial_failure(self) -> list[Diagnosis]:
        verdict, why = _DIAL_FAILURES[self.event]
        direct, unreachable = self._direct(verdict, why), self._unreachable(why)
        if self.side == "proxy":
            return [unreachable]
        if reason := self._why_rightly_direct():
            return self._unrelated(reason)
        if self.side == "destination":
            # Some clients name the destination whichever connection failed.
            return [direct, unreachable] if self.given and not self.symptom.at else [direct]
        if self.event == "connect-timeout":
            return self._timeouts()
        if self.given:
            return [unreachable, *([self._plain()] if self._is_tls_proxy else []), direct]
        if self.event == "refused" and not self.destination:
            self.note = f"Nothing here shows a proxy, nor who refused. {_NAME_THE_PROXY}"
            return []
        return [direct, unreachable]

    def _why_rightly_direct(self) -> str:
        destination, peer = self.destination, self.peer
        if destination is None or (self.side is None and self.given and not destination.is_loopback):
            return ""
        if destination.written_port in _NOT_HTTP_PORTS:
            return f"port {destination.port} is not for HTTP, and its clients read no proxy variable"
        is_on_site = peer and _is_private(peer) and (self.event == "refused" or destination.port not in _WEB_PORTS)
        if _is_inside(destination) or is_on_site:
            went = "went direct, as a call to an internal destination should"
            return f"the call to {destination} {went}, and {_DIAL_FAILURES[self.event][1]}"
        return ""

    def _timeouts(self) -> list[Diagnosis]:
        direct = self._direct("timeout", "got no answer")
        through = [self._unreachable("it gave no answer"), self._answer("timeout")]
        if self.destination and _is_inside(self.destination):
            through.reverse()
        if self.given or self.side == "proxy":
            first = [self._plain()] if self._is_tls_proxy and self.event == "connect-timeout" else []
            return [*first, *through, *([] if self.side == "proxy" else [direct])]
        if self.destination and _is_inside(self.destination):
            self.note = "If the caller has no proxy, the server is down or a NetworkPolicy drops the call."
            return through
        return [direct, *through[::-1]]

    def _vague(self) -> list[Diagnosis]:
        event, has_proxy = self.event, self.proxy is not None or self.side == "proxy"
        if event == "proxy-silent":
            return [self._answer("timeout")]
        if event == "timeout":
            return self._timeouts()
        if event == "proxy-failed":
            denied, unreached, password = self._refusals()
            return [self._unreachable("the client does not say why"), denied, password, unreached]
        if event == "tunnel-failed" or (event == "hidden" and has_proxy):
            self.note = "The client does not show what the proxy answered." if event == "hidden" else ""
            return sorted(self._refusals(), key=lambda each: each.verdict != self.symptom.verdict)
        if has_proxy:
            self.note = "The server itself may have closed the connection."
            return [*self._refusals()[:2], self._unreachable("it closed the connection")]
        if event == "closed" and self.destination and not _is_inside(self.destination):
            self.note = "The server itself may have closed the connection."
            return [
                self._direct("destination-unreachable", "was cut off, as some firewalls do"),
                self._answer("destination-denied"),
            ]
        self.note = f"Nothing here shows a proxy, nor what failed. {_NAME_THE_PROXY}"
        return []
