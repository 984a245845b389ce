"""Findings about what a client's settings cannot say. Components that share a scope and a client share them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from outroute.analysis.auto_entries import Resolved
from outroute.analysis.findings import Finding, Severity
from outroute.formats.prose import counted, listed
from outroute.plan.grants import Grant
from outroute.routing.clients.node import OPT_IN
from outroute.routing.destination import Destination
from outroute.routing.entries import Entry, Kind
from outroute.routing.spelling import Gap
from outroute.routing.trials import BARE_DOMAIN, SAME_DIGITS, SAME_LETTERS, SAME_START

# Slack in a client's own matching, which only a host with a very odd name or address would meet.
_UNLIKELY = (BARE_DOMAIN, SAME_LETTERS, SAME_DIGITS, SAME_START)
_RULES = {"narrower": "entry-unspellable", "wider": "entry-wider"}
_EFFECTS = {"narrower": "may still go to the proxy", "wider": "may go direct too"}
_MOST_NAMES = 4


def gap_findings(grants: Iterable[Grant]) -> Iterator[Finding]:
    """Each is reported once, on the first component that it concerns."""
    seen: set[tuple[str, str, int]] = set()
    said: set[tuple[str, str]] = set()
    of_entries: dict[tuple[int, int], list[Finding]] = {}
    for grant in grants:
        # Grants with one spelling share the very tuple, which is quicker to tell than its equality.
        key = (grant.scope.name, grant.client.id, id(grant.gaps))
        if key not in seen:
            seen.add(key)
            # Scopes may share a list, and then its gaps too.
            shared = (id(grant.scope.component_bypass), id(grant.gaps))
            if shared not in of_entries:
                of_entries[shared] = list(_entry_findings(grant))
            own = (replace(finding, component=grant.component, fix=_fix(grant)) for finding in of_entries[shared])
            for finding in (*own, *_proxy_findings(grant)):
                if (grant.scope.name, finding.message) not in said:
                    said.add((grant.scope.name, finding.message))
                    yield finding


def _entry_findings(grant: Grant) -> Iterator[Finding]:
    """One for each entry that the user wrote and that may send a call the wrong way. The rest are counted by kind."""
    sources = {_unrooted(item.entry): item for item in reversed(grant.scope.component_bypass.resolved)}
    groups: dict[tuple[object, ...], list[tuple[Gap, Resolved]]] = {}
    for gap in grant.gaps:
        source = sources[_unrooted(gap.entry)]
        severity = _severity(gap, source)
        if severity == "warning" and not source.word:
            key: tuple[object, ...] = (gap.effect, gap.entry)
        else:
            key = (gap.effect, severity, gap.what in _UNLIKELY)
        groups.setdefault(key, []).append((gap, source))
    for group in groups.values():
        # The user's own entries come first, so that the finding points at a line of the policy. Then ranges.
        first, source = min(group, key=lambda pair: (bool(pair[1].word), pair[0].entry.kind is not Kind.RANGE))
        kinds = dict.fromkeys(gap.what for gap, _ in group if gap.entry == first.entry)
        clients = dict.fromkeys(client for gap, _ in group if gap.entry == first.entry for client in gap.clients)
        message = f"`{first.entry}` cannot be written exactly for {_names(list(clients))}: "
        message += f"{' and '.join(kinds)} {_EFFECTS[first.effect]}."
        if others := len({gap.entry for gap, _ in group}) - 1:
            message += f" This also applies to {counted(others, 'more entry', 'more entries')}."
        rule = _RULES[first.effect]
        yield Finding(rule, _severity(first, source), grant.component, message, _fix(grant), location=source.origin)


def _unrooted(entry: Entry) -> tuple[str, int | None]:
    return entry.host_text, entry.port


def _severity(gap: Gap, source: Resolved) -> Severity:
    if gap.what in _UNLIKELY:
        return "info"
    # Known calls are judged one by one, so a derived entry's gap is about calls that nobody has seen. But an IPv6
    # range that even Go is not told of, for httpx's sake, is more than that.
    is_left_out = gap.entry.kind is Kind.RANGE and "go" in gap.clients
    return "info" if source.word and not is_left_out else "warning"


def _names(clients: Sequence[str]) -> str:
    if len(clients) > _MOST_NAMES:
        return f"{', '.join(clients[: _MOST_NAMES - 1])} and {len(clients) - _MOST_NAMES + 1} more clients"
    return listed(clients)


def _fix(grant: Grant) -> str:
    scope = grant.scope.name
    if not grant.relay_port:
        name_client = "name the `client`, or " if grant.client.members else ""
        return f"For exact matching, {name_client}set `relay: true` on scope `{scope}`."
    # The in-cluster entries never reach the relay, so it is no fix for them.
    if grant.client.members:
        return f"For closer matching, name the `client` on scope `{scope}`."
    return "Nothing is needed unless it calls such a host."


def _proxy_findings(grant: Grant) -> Iterator[Finding]:
    """Where a client does not use each scheme's proxy as stated, whatever the list."""
    client, proxies = grant.client, grant.proxies
    members = client.members or (client,)
    severity: Severity = "info" if client.members else "warning"
    if proxies.has_tls:
        if plain_only := [member.id for member in members if not member.speaks_tls_to_proxy]:
            message = f"The proxy's URL starts with https://, and {_names(plain_only)} cannot speak TLS to a proxy."
            fix = f"Set `relay: true` on scope `{grant.scope.name}`, or use the proxy's http:// port."
            severity = "warning" if client.members else "error"
            yield Finding("proxy-unspellable", severity, grant.component, message, fix, location=grant.scope.location)
        return
    # A relay knows each call's scheme, so all that matters is that the calls that need it arrive there.
    env = client.variables(proxies, (), None) | OPT_IN
    for scheme in ("http", "https"):
        stated = proxies.for_scheme(scheme)
        destination = Destination(scheme, "outside.invalid")
        used = {member.id: member.decide(destination, env, None).proxy for member in members}
        differing = {name: proxy for name, proxy in used.items() if proxy != (stated and stated.url())}
        if differing and (stated or not grant.relay_port):
            way = "through the other scheme's proxy" if any(differing.values()) else "direct"
            message = f"In {_names(list(differing))} one proxy serves both schemes, so {scheme} calls go {way}."
            fix = "Give httpProxy and httpsProxy the same value, if that matters."
            yield Finding("proxy-unspellable", severity, grant.component, message, fix, location=grant.scope.location)
