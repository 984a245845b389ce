"""A proxy's address that is no URL, has the wrong scheme, or means nothing where the program runs."""

import re
from collections.abc import Iterator
from functools import lru_cache
from urllib.parse import quote

from outroute.analysis.callers import Caller
from outroute.analysis.corrections import set_to, subject_of
from outroute.analysis.evidence import proxy_server
from outroute.analysis.findings import Severity
from outroute.analysis.fixes import with_note
from outroute.analysis.intended_entries import QUOTES
from outroute.analysis.model import Analysis
from outroute.analysis.rules.loopback import why_loopback_fails
from outroute.analysis.rules.rule import Cause
from outroute.analysis.rules.systemd_drops_line import holds_assignments
from outroute.analysis.variables import proxies_in
from outroute.cluster.calls.call import auto_word_for
from outroute.programs.model import Form

_SCHEMES = ("http", "https", "socks5", "socks5h", "socks4", "socks4a")
_BROKEN_SCHEME = re.compile(r"(?:\w+://)+|https?(?::/?|//|;//)(?!\d)", re.IGNORECASE)
_RESERVED = re.compile(r"""[#/?\\\s"<>^`{|}\[\]]|%(?![0-9A-Fa-f]{2})|[^\x00-\x7f]""")
_STAND_IN = "http://proxy.invalid:3128"


def malformed_proxy(caller: Caller, analysis: Analysis) -> Iterator[Cause]:
    for value, names in caller.by_value(list(proxies_in(caller.env))):
        is_host = names[0].endswith(".proxyHost")
        setting = caller.settings[names[0]]
        value = setting.text if setting.syntax == "pam" else value
        if not (found := _java_fault(value) if is_host else _fault(value)) or holds_assignments(setting):
            continue
        fault, right, severity, note = found
        fix = set_to(caller, names, right) if right else "Write the proxy as `http://HOST:PORT`, or remove the setting."
        if note and setting.syntax in ("unit", "manager"):
            note += " In a unit file, double each percent sign."
        yield Cause(
            f"{subject_of(caller, names)} {fault}.",
            with_note(fix, note.strip()),
            setting.origin,
            severity,
            dict.fromkeys(names, right or _STAND_IN),
            "proxyconnect tcp: dial tcp: lookup ...: no such host" if severity == "warning" else None,
            bool(setting.inherited_from),
        )


def _java_fault(value: str) -> tuple[str, str, Severity, str] | None:
    server = proxy_server(value.strip(QUOTES))
    if server and value.strip("[]").lower() != server.host:
        return "must be a bare host name, with no scheme, port or quotes", server.host, "warning", ""
    return None


@lru_cache(maxsize=256)
def _fault(value: str) -> tuple[str, str, Severity, str] | None:
    """What is wrong, the right value if it can be told, the severity, and advice on the password."""
    bare = value.strip().strip(QUOTES).strip()
    if "$" in bare.rpartition("@")[2] or "<no value>" in bare:
        return None  # The rule on unexpanded variables has it.
    prefix = match.group() if (match := _BROKEN_SCHEME.match(bare)) else ""
    scheme = prefix.lower().removesuffix("://")
    credentials, at, server = bare.removeprefix(prefix).rpartition("@")
    escaped = _RESERVED.sub(lambda found: quote(found.group(), safe="", errors="replace"), credentials).replace(
        "@", "%40"
    )
    right = f"{scheme if scheme in _SCHEMES else 'http'}://{escaped}{at}{server}"
    is_server = proxy_server(server) is not None and server.lower() not in ("null", "none", "nil", "true")
    right = right if is_server else ""
    if value != value.strip():
        what = "line break, as `echo` leaves one" if "\n" in value or "\r" in value else "space"
        return f"has a stray {what}, so it is no valid URL", right, "warning", ""
    if bare != value:
        return "has quotes that became part of the proxy's URL", right, "warning", ""
    if prefix and scheme not in _SCHEMES:
        return "has a mistyped scheme, so it is no valid URL", right, "warning", ""
    if special := _RESERVED.search(credentials):
        letter = special.group()
        # Only the few characters that URLs reserve are named; any other would tell too much of the password.
        what = (
            f"`{letter}`, which must be written {quote(letter, safe='')}"
            if letter in "#/?%\\ "
            else "special character"
        )
        fault = f"is no valid URL: its credentials have a bare {what}"
        return fault, right, "warning", " Percent-encode the user name and the password."
    if not is_server:
        return "names no valid proxy host and port", "", "warning", ""
    if "@" in credentials:
        return (
            "has a bare `@` in its credentials, which some clients need as %40",
            right,
            "info",
            " Write that `@` as %40.",
        )
    return None if prefix else ("has no http:// scheme, which some clients need", right, "info", "")


def proxy_scheme(caller: Caller, analysis: Analysis) -> Iterator[Cause]:
    secure = [name for name, value in proxies_in(caller.env).items() if value.lower().startswith("https://")]
    for value, names in caller.by_value(secure):
        if (server := proxy_server(value)) and str(server) in analysis.plain_proxies:
            right = f"http://{value[8:]}"
            yield Cause(
                f"{subject_of(caller, names)} has the scheme of {server.url}, which asks for TLS to the proxy itself, "
                "but the same host and port are also given with http://.",
                set_to(caller, names, right),
                caller.settings[names[0]].origin,
                changes=dict.fromkeys(names, right),
                symptom="proxyconnect tcp: tls: first record does not look like a TLS handshake",
            )


def proxy_unreachable(caller: Caller, analysis: Analysis) -> Iterator[Cause]:
    process = caller.process
    for value, names in caller.by_value(list(proxies_in(caller.env))):
        if not (server := proxy_server(value)):
            continue
        if server.is_loopback and (why := why_loopback_fails(process, server, analysis.facts)):
            fix = "Name the proxy's own address."
        elif process.form is not Form.POD and auto_word_for(server, analysis.facts) == "clusterDNS":
            why, fix = "a node does not resolve the cluster's names", "Name the proxy by an address that nodes reach."
        else:
            continue
        message = f"{subject_of(caller, names)} points at {server}, but {why}."
        yield Cause(message, fix, caller.settings[names[0]].origin, symptom="proxyconnect tcp: dial tcp: ...")
