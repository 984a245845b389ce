"""What `explain` prints. It does without rich, whose import alone would double the command's time."""

import json
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass

import click

from outroute.formats.java_options import without_proxy_options
from outroute.redaction import mask_text, mask_url, printable
from outroute.routing.agreement import Agreement
from outroute.routing.clients.java import TOOL_OPTIONS
from outroute.routing.decision import Decision
from outroute.routing.destination import Destination

_COLOURS = {"proxy": "cyan", "direct": "green", "unknown": "yellow", "error": "red"}


@dataclass(frozen=True)
class Explanation:
    destination: Destination
    env: Mapping[str, str]
    decisions: dict[str, Decision]  # By client.
    agreement: Agreement | None

    @property
    def agree(self) -> bool:
        return len({decision.route for decision in self.decisions.values()}) == 1


def explanation_json(explanation: Explanation) -> str:
    agreement = explanation.agreement
    report = {
        "url": explanation.destination.url,
        "agree": explanation.agree,
        "clients": {name: asdict(decision) for name, decision in explanation.decisions.items()},
        "suggestion": agreement
        and {
            "route": agreement.route,
            "env": {name: mask_url(value) for name, value in agreement.env.items()},
            "unset": agreement.unset,
            "dropped": [mask_text(word) for word in agreement.dropped],
            "dissenters": {name: asdict(decision) for name, decision in agreement.dissenters.items()},
        },
    }
    return json.dumps(report, indent=2)


def explanation_text(explanation: Explanation) -> str:
    lines = [printable(explanation.destination.url), "", *_table(explanation.decisions)]
    if len(explanation.decisions) > 1:
        lines += ["", _tally(explanation)]
    if explanation.agreement:
        lines += _suggestion(explanation.agreement, explanation.env)
    return "\n".join(lines)


def _table(decisions: Mapping[str, Decision]) -> Iterator[str]:
    width = max(len("CLIENT"), *map(len, decisions))
    yield click.style(f"{'CLIENT':{width}}  ROUTE    WHY", bold=True)
    for name, decision in decisions.items():
        route = click.style(f"{decision.route:7}", fg=_COLOURS[decision.route])
        via = f" (via {decision.proxy})" if decision.proxy else ""
        yield f"{name:{width}}  {route}  {printable(decision.reason + via)}"


def _tally(explanation: Explanation) -> str:
    routes = [decision.route for decision in explanation.decisions.values()]
    if explanation.agree:
        return f"All {len(routes)} agree: {routes[0]}."
    return "They disagree: " + ", ".join(f"{routes.count(route)} {route}" for route in dict.fromkeys(routes)) + "."


def _suggestion(agreement: Agreement, env: Mapping[str, str]) -> Iterator[str]:
    way = "direct" if agreement.route == "direct" else "through the proxy"
    but = f" but {', '.join(agreement.dissenters)}" if agreement.dissenters else ""
    yield from ("", f"With these settings it goes {way} in all{but}:", "")
    yield from (f"  {printable(line)}" for line in _shell_lines(agreement, env))
    notes = [f"{name}: {decision.route}, since {decision.reason}." for name, decision in agreement.dissenters.items()]
    notes += [f"`{word}` is left out: no spelling of it suits every client." for word in agreement.dropped]
    if any("@" in value and value not in env.values() for value in agreement.env.values()):
        notes.append("Put the password, percent-encoded, in place of ***.")
    if agreement.dissenters or agreement.dropped:
        notes.append("For exact matching in any client, see `outroute relay`.")
    if notes:
        yield from ("", *map(printable, notes))


def _shell_lines(agreement: Agreement, env: Mapping[str, str]) -> Iterator[str]:
    """Only what must change. A value that a variable already holds is copied from it, so no password is shown."""
    holders = {value: name for name, value in env.items() if "@" in value and agreement.env.get(name) == value}
    for name, value in agreement.env.items():
        if name == TOOL_OPTIONS and without_proxy_options(env.get(name, "")).strip():
            # The last property wins, and the other options, which may hold secrets, stay unseen.
            yield f'export {name}="${name}"{shlex.quote(" " + value)}'
        elif env.get(name) != value:
            yield f"export {name}=" + (f'"${holders[value]}"' if value in holders else shlex.quote(mask_url(value)))
            holders.setdefault(value, name)
    if agreement.unset:
        yield f"unset {' '.join(agreement.unset)}"
