"""A plan on a terminal."""

from dataclasses import replace
from itertools import groupby

from rich.console import Console

from outroute.analysis.auto_entries import EntryList, Resolved
from outroute.analysis.scopes import ResolvedScope
from outroute.cluster.calls.call import Side
from outroute.plan.grants import Grant
from outroute.plan.model import Plan
from outroute.report.terminal import flow_table, make_table, plain, print_findings, print_sentences, tally

_MOST_ENTRIES = 8  # Of one `auto:` word.


def print_plan(console: Console, plan: Plan) -> None:
    explained: dict[tuple[Resolved, ...], str] = {}
    for scope in plan.planner.scopes:
        derived = tuple(item for item in (scope.only or scope.bypass).resolved if item.word)
        _print_scope(console, plan, scope, explained.setdefault(derived, scope.name) if derived else scope.name)
    # What an unscoped component does inside the cluster needs no row, unless it goes wrong.
    shown = [f for f in plan.flows if f.component in plan.grants or f.fault or f.call.side is not Side.CLUSTER]
    console.print(flow_table(shown))
    components = (flow.component for flow in plan.flows if flow.call.source != "observed")
    if unscoped := dict.fromkeys(name for name in components if name not in plan.grants):
        console.print()
        console.print(plain(f"In no scope, and given no proxy: {', '.join(unscoped)}."))
    print_findings(console, plan.findings)
    print_sentences(console, "Not seen", plan.unseen, "yellow")
    console.print()
    console.print(plain(f"{len(plan.flows)} calls, {tally(plan.findings)}, {len(plan.pending)} pending", "bold"))


def _print_scope(console: Console, plan: Plan, scope: ResolvedScope, explained_in: str) -> None:
    """`explained_in` is the first scope with the same `auto:` entries."""
    console.print(plain(f"Scope {scope.name}", "bold"))
    grants = [
        replace(part, component=f"{grant.component}, container {name}") if name else part
        for grant in plan.grants.values()
        if grant.scope is scope
        for name, part in {"": grant, **{n: p for n, p in grant.containers.items() if p.env() != grant.env()}}.items()
    ]
    for _, same in groupby(grants, lambda grant: grant.env()):
        _print_settings(console, list(same))
    if scope.relay_port:
        upstreams = dict.fromkeys(proxy.url() for proxy in (scope.proxies.https, scope.proxies.http) if proxy)
        console.print(plain(f"  The relay forwards to {' and '.join(upstreams)}."))
    if scope.relay_port and scope.proxies.fallbacks:
        console.print(plain(f"  It falls back to {', then '.join(proxy.url() for proxy in scope.proxies.fallbacks)}."))
    if scope.credentials:
        console.print(
            plain(f"  The credentials are added {'by the relay' if scope.relay_port else 'when this is written'}.")
        )
    if explained_in == scope.name:
        _print_origins(console, "only" if scope.only else "noProxy", scope.only or scope.bypass)
    else:
        console.print(plain(f"  Its auto: entries stand for the same as in scope {explained_in}."))
    for item in plan.pending:
        if item.scope == scope.name:
            fix = "filled in when a pod starts" if item.is_bound_later else f"state {item.field}"
            console.print(plain(f"  {item.entry} is pending: {fix}", "yellow"))
    console.print()


def _print_settings(console: Console, grants: list[Grant]) -> None:
    console.print(plain(f"  {', '.join(grant.component for grant in grants)} ({grants[0].client.id})"))
    env = grants[0].env()
    for name, value in env.items():
        if value == "DIRECT" or (name != name.upper() and env.get(name.upper()) == value):
            continue
        twin = f", {name.lower()}" if name != name.lower() and env.get(name.lower()) == value else ""
        console.print(plain(f"    {name}{twin} = {value}"), soft_wrap=True)
    # apt takes a line for each host and scheme.
    if hosts := dict.fromkeys(name.partition("::Proxy::")[2] for name, value in env.items() if value == "DIRECT"):
        console.print(plain(f"    DIRECT for {' '.join(hosts)}"), soft_wrap=True)


def _print_origins(console: Console, title: str, entries: EntryList) -> None:
    table = make_table(f"  {title}", "STANDS FOR", "FROM")
    table.columns[0].no_wrap = True
    for word, grouped in groupby(entries.resolved, lambda item: item.word):
        items = list(grouped)
        if word:
            texts = [str(item.entry) for item in items[:_MOST_ENTRIES]]
            texts += [f"and {len(items) - _MOST_ENTRIES:,} more"] if len(items) > _MOST_ENTRIES else []
            table.add_row(plain(f"  auto:{word}"), plain(" ".join(texts)), plain(_places(items), "dim"))
    if table.rows:
        console.print()
        console.print(table)


def _places(items: list[Resolved]) -> str:
    """Each file once, by its last name, with the first line. JSON has every origin in full."""
    by_file = {item.origin.file: item.origin for item in reversed(items)}
    origins = [origin for origin in reversed(by_file.values()) if origin.subject or origin.path or origin.known_line]
    return " ".join(origin.place.rpartition("/")[2] for origin in origins[:3]) or items[0].origin.file
