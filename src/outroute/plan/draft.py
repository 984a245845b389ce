"""A first policy, drafted from the settings that exist."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from outroute.analysis.auto_entries import resolve_entries
from outroute.analysis.callers import Caller
from outroute.analysis.evidence import proxy_server
from outroute.analysis.intended_entries import intended_entries_of, is_over_broad, split_leniently
from outroute.analysis.model import Analysis
from outroute.analysis.rules.stale_node_list import node_ranges
from outroute.analysis.variables import LIST_NAMES, proxies_in
from outroute.cluster.calls.call import Side, auto_word_for
from outroute.cluster.effective.unread import unread_files
from outroute.cluster.facts import Facts, Rank
from outroute.formats.assignments import intended_variables
from outroute.location import Location
from outroute.plan.learned import only_lines, proxied_hosts
from outroute.plan.pac_draft import PLACEHOLDER, PacDraft
from outroute.programs.model import Form
from outroute.redaction import printable, without_credentials
from outroute.routing.destination import Destination
from outroute.routing.entries import Entry, EntrySet, Kind

Proxies = tuple[str, str]  # For http and for https; "" where there is none.


@dataclass
class _Scope:
    name: str
    proxies: Proxies
    has_credentials: bool
    members: list[str] = field(default_factory=list)  # Components.
    namespace: str = ""
    labels: dict[str, str] = field(default_factory=dict)
    client: str = ""
    needs_relay: bool = False
    note: str = ""
    pac: PacDraft | None = None  # Where its proxies come from.
    workload: str = ""


def draft_policy(analysis: Analysis, pac: PacDraft | None = None) -> str:
    """A PAC file's proxies replace the commonest of those that exist."""
    users = [
        (caller, env) for caller in analysis.callers if caller.is_main and _proxies(env := _meant(caller)) != ("", "")
    ]
    evidence = next(filter(None, map(analysis.proxy_use.evidence_for, analysis.processes)), None)
    fallback = _url(evidence.proxy) if evidence else ""
    counts = Counter(_proxies(env) for _, env in users)
    main = max(counts, key=lambda pair: (bool(pair[1]), counts[pair]), default=(fallback, fallback))
    scopes, left_out = _scopes(users, analysis, main)
    if pac:
        for scope in (scope for scope in scopes if scope.proxies == main):
            scope.proxies, scope.pac = pac.proxies, pac
        main = pac.proxies
    lines = [
        "# A draft from the settings that exist. Read it, then try it with `outroute plan`.",
        "apiVersion: outroute.dev/v1alpha1",
        "kind: ProxyPolicy",
        "metadata: {name: cluster}",
        "spec:",
    ]
    if main == ("", ""):
        lines += ["  # The sources show no proxy. Put yours here.", f"  httpsProxy: {PLACEHOLDER}"]
    lines += _proxy_lines(main, "  ")
    if pac and pac.fallbacks:
        lines.append(f"  fallbackProxies: {json.dumps(pac.fallbacks)}")
    if not main[1] and main[0]:
        lines.append("  # No https proxy was found, and it is never inherited. Image pulls need httpsProxy.")
    has_credentials = any(scope.has_credentials and scope.proxies == main for scope in scopes)
    if has_credentials:
        lines += _credentials_lines("proxy-login", "  ")
    lists = [text for _, env in users for name in LIST_NAMES if (text := env.get(name))]
    lines += _bypass_lines([*lists, *_hosts_beyond_auto(analysis)], analysis.facts)
    lines += _pac_lines(pac) if pac else ()
    lines += _fact_lines(analysis.facts)
    lines.append("  scopes:")
    for scope in scopes:
        lines += _scope_lines(scope, main, has_credentials)
        if hosts := proxied_hosts(analysis, scope.members or [scope.workload]):
            lines.append("      # Logs show these at the proxy. To send nothing else there, take this in:")
            lines += [f"      # {line}" for line in only_lines(hosts)]
    lines += [f"    # Left out: {printable(name)}, {why}." for name, why in left_out.items()]
    placed = {name for scope in scopes for name in (*scope.members, scope.workload)}
    if hosts := proxied_hosts(analysis, {each.origin.name for each in analysis.observed.all} - placed):
        lines.append("    # Logs show these at the proxy too, from callers in no scope above. Give those a scope with:")
        lines += [f"    # {line}" for line in only_lines(hosts)]
    return "\n".join(lines) + "\n"


def _hosts_beyond_auto(analysis: Analysis) -> Iterator[str]:
    """In-cluster hosts that a node's files name, and that no fact accounts for."""
    metadata = EntrySet(resolve_entries([("auto:metadata", Location("draft"))], analysis.facts).entries)
    for call in (flow.call for flow in analysis.flows):
        if call.side is Side.CLUSTER and call.source == "configured" and call.needs != "clusterDNS":
            for to in call.destinations:
                word = auto_word_for(to, analysis.facts)
                if not word or (word == "metadata" and not metadata.match(to)):
                    yield to.host


def _meant(caller: Caller) -> dict[str, str]:
    """Its settings, with those that were written for it and do not take effect."""
    process = caller.process
    lost = [
        *(intended_variables(d.text) for d in process.rejected_lines),
        *(u.variables for u in unread_files(process)),
    ]
    return {n: v for variables in lost for n, v in variables.items()} | {n: v for n, v in caller.env.items() if v}


def _url(value: str) -> str:
    server = proxy_server(re.sub(r"^(\w+://)+", r"\1", value.strip().strip("\"'")))
    return server.url if server else ""


def _proxies(env: dict[str, str]) -> Proxies:
    def of(scheme: str) -> str:
        names = (
            f"{scheme.upper()}_PROXY",
            f"{scheme}_proxy",
            f"Acquire::{scheme}::Proxy",
            "Acquire::http::Proxy",
            "proxy",
        )
        if host := env.get(f"{scheme}.proxyHost"):
            return _url(f"{host}:{env.get(f'{scheme}.proxyPort', 80)}")
        return next((_url(env[name]) for name in names if name in proxies_in(env)), "")

    http, https = of("http"), of("https")
    return http, http if https == http.replace("http:", "https:", 1) else https


def _scopes(
    users: Sequence[tuple[Caller, dict[str, str]]], analysis: Analysis, main: Proxies
) -> tuple[list[_Scope], dict[str, str]]:
    scopes: dict[object, _Scope] = {}
    left_out: dict[str, str] = {}
    placed = set()
    catalog = analysis.inventory.catalog
    installer = catalog.distributions.get(analysis.facts.installer.first or "")
    exposes_runtime = bool(installer and installer.exposes_credentials)
    for caller, env in users:
        workload, proxies = caller.process.workload, _proxies(env)
        name = workload.component.name if workload and workload.component else caller.component
        has_credentials = any("@" in value for value in proxies_in(env).values())
        has_use = any(c.flow.decision.route == "proxy" and not c.wrong for c in caller.checks)
        # A plan takes the variables out of static pods, but leaves other unscoped programs as they are.
        stays_broken = caller.faults and caller.process.form is not Form.STATIC_POD and not caller.process.spec
        program = catalog.components.get(name)
        if name in placed:
            continue
        if caller.routing.relay:
            left_out[name] = "which goes through a relay; see that relay's own policy"
        elif program and program.inside_only and not has_use and not stays_broken:
            left_out[name] = "which has a proxy now but makes no known outside call"
        elif program:
            form = program.form
            needs_relay = (
                bool(program.exposes_credentials or (exposes_runtime and program.runtime)) or form is Form.STATIC_POD
            )
            title = "add-ons" if form is Form.POD else "node-wide" if needs_relay else "nodes"
            scope = scopes.setdefault((title, proxies), _Scope(title, proxies, False, needs_relay=needs_relay))
            scope.members.append(name)
            scope.has_credentials |= has_credentials
            placed.add(name)
        elif workload and not workload.is_static and (labels := _selector(workload.labels)):
            client = caller.routing.clients[0].id if len(caller.routing.clients) == 1 else ""
            namespace = workload.manifest.namespace
            scopes[name] = _Scope(name, proxies, has_credentials, [], namespace, labels, client, caller.is_java)
            scopes[name].workload = name
            placed.add(name)
        else:
            left_out[name] = "which no selector can name"
    runtimes = [name for name in catalog.runtimes if name in analysis.facts.components] or ["containerd"]
    if not placed.intersection((*catalog.runtimes, *catalog.distributions)):
        note = "No proxy was found for the runtime, which pulls the images. Remove this if it needs none."
        scopes["images"] = _Scope("images", main, False, runtimes, needs_relay=exposes_runtime, note=note)
    taken: Counter[str] = Counter()
    for scope in scopes.values():
        name = re.sub(r"[^a-z0-9]+", "-", scope.name.lower())[:36].strip("-") or "pods"
        taken[name] += 1
        scope.name = name if taken[name] == 1 else f"{name}-{taken[name]}"
    return list(scopes.values()), {name: why for name, why in left_out.items() if name not in placed}


def _selector(labels: dict[str, object]) -> dict[str, str]:
    texts = {
        key: value for key, value in labels.items() if isinstance(value, str) and not re.search("hash|uid|version", key)
    }
    keys = ("app.kubernetes.io/name", "app.kubernetes.io/component", "app", "k8s-app", "component")
    return {key: texts[key] for key in keys if key in texts} or texts


def _proxy_lines(proxies: Proxies, indent: str) -> list[str]:
    return [
        f"{indent}{key}: {json.dumps(url)}"
        for key, url in zip(("httpProxy", "httpsProxy"), proxies, strict=True)
        if url
    ]


def _credentials_lines(file: str, indent: str) -> list[str]:
    return [
        f"{indent}# The credentials are not copied. Put user:password, unescaped, into this file (mode 0600).",
        f"{indent}credentials: {{file: {file}}}",
    ]


def _bypass_lines(lists: Sequence[str], facts: Facts) -> Iterator[str]:
    derived = (
        resolve_entries([("auto:cluster", facts.dns_domain.items()[0][1])], facts).entries if facts.dns_domain else []
    )
    derived += map(Entry.for_network, node_ranges(facts))
    replaced, dropped = [], []
    kept: dict[Entry, None] = {}
    for word in dict.fromkeys(
        word for text in dict.fromkeys(lists) for word in split_leniently(without_credentials(text))
    ):
        entries = intended_entries_of(word)
        if "KUBERNETES_SERVICE_HOST" in word or (
            entries and all(_is_derived(entry, derived, facts) for entry in entries)
        ):
            replaced.append(word)
        elif entries and not any(map(is_over_broad, entries)):
            kept |= dict.fromkeys(entries)
        else:
            dropped.append(word)
    yield "  noProxy:"
    if replaced:
        yield f"    # Stands for {printable(', '.join(replaced[:12]))}{', ...' if len(replaced) > 12 else ''}"
    yield "    - auto:cluster"
    yield from (f"    - {json.dumps(str(entry))}" for entry in kept)
    yield from (f"    # Dropped, as too broad or no entry at all: {printable(word)}" for word in dropped)


def _pac_lines(pac: PacDraft) -> Iterator[str]:
    if pac.entries and not pac.is_only:
        yield "    # From the PAC file:"
        yield from (f"    - {json.dumps(str(entry))}" for entry in pac.entries)
    if pac.notes:
        yield "  # Not carried over from the PAC file:"
        yield from (f"  # - {note}" for note in pac.notes)


def _is_derived(entry: Entry, derived: Sequence[Entry], facts: Facts) -> bool:
    word = auto_word_for(Destination("https", entry.host_text), facts) if entry.kind is Kind.ADDRESS else None
    if word and word != "metadata":
        return True
    return any(known.covers(entry) for known in derived)


def _fact_lines(facts: Facts) -> Iterator[str]:
    yield "  cluster:"
    yield "    # Stated, so that the policy also works without these sources."
    yield f"    dnsDomain: {json.dumps(facts.dns_domain.first or 'cluster.local')}"
    for key, fact in (("serviceCIDRs", facts.service_cidrs), ("podCIDRs", facts.pod_cidrs)):
        if fact and fact.rank is not Rank.PARTIAL:
            yield f"    {key}: {json.dumps(list(map(str, fact)))}"
        else:
            yield f"    # {key}: []  # The sources do not show it whole."
    if ranges := node_ranges(facts):
        guess = "" if facts.node_cidrs else "  # Guessed from the nodes' addresses: check it."
        yield f"    nodeCIDRs: {json.dumps(list(map(str, ranges)))}{guess}"
    else:
        yield "    # nodeCIDRs: []  # The sources do not show it."
    if len(endpoints := list(facts.control_plane_endpoint)) == 1:
        yield f"    controlPlaneEndpoint: {json.dumps(str(endpoints[0]))}"
    yield "    # directEgress: none  # If nodes reach the outside only through the proxy; else `allowed`."


def _scope_lines(scope: _Scope, main: Proxies, main_has_credentials: bool) -> Iterator[str]:
    if scope.note:
        yield f"    # {scope.note}"
    yield f"    - name: {json.dumps(scope.name)}"
    if scope.members:
        yield f"      components: [{', '.join(scope.members)}]"
    else:
        yield "      workloads:"
        yield f"        namespaces: {json.dumps([scope.namespace])}"
        yield f"        selector: {{matchLabels: {json.dumps(scope.labels)}}}"
    if scope.client:
        yield f"      client: {scope.client}"
    if scope.proxies != main:
        yield from _proxy_lines(scope.proxies, "      ")
        yield from _credentials_lines(f"proxy-login-{scope.name}", "      ") if scope.has_credentials else ()
    has_credentials = main_has_credentials if scope.proxies == main else scope.has_credentials
    if scope.pac and scope.pac.is_only:
        yield "      only:  # As in the PAC file, all else goes direct."
        yield from (f"        - {json.dumps(str(entry))}" for entry in scope.pac.entries)
        return
    if scope.needs_relay and has_credentials:
        yield "      relay: true  # Others could read its settings, so the relay holds the credentials."
    elif scope.pac and scope.pac.fallbacks:
        yield "      relay: true  # Only the relay can turn to fallbackProxies."
    else:
        return
    if scope.members and has_credentials:
        yield "      shareCredentialsWithNode: true  # Any process on the node can use that relay."
