"""A program routes some calls by settings of its own, which the usual variables do not reach."""

from collections.abc import Iterator

from outroute.analysis.callers import Caller
from outroute.analysis.fixes import Fix, ReplaceValue
from outroute.analysis.missing_entries import entry_for
from outroute.analysis.model import Analysis
from outroute.analysis.rules.rule import Cause
from outroute.analysis.variables import proxies_in
from outroute.cluster.process import Setting
from outroute.formats.prose import listed
from outroute.programs.model import OwnProxy

_ANY_PROXY = "http://proxy.invalid:3128"


def own_setting(caller: Caller, analysis: Analysis) -> Iterator[Cause]:
    if (route := caller.own_route) is None:
        return
    options, settings = route.options, dict(route.settings)
    who = caller.process.program.name if caller.process.program else "It"
    wrong = {
        way: [c.flow.call for c in caller.faults if c.wrong and c.wrong.route == way] for way in ("direct", "proxy")
    }
    if wrong["direct"] and route.ignores_variables and not proxies_in(caller.env):
        place = wrong["direct"][0].origin or caller.process.location
        changes = dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"), _ANY_PROXY)
        names = [_name(each) for each in (options.opt_in, options.url, options.https) if each]
        until = f", and has no {listed(names, 'or')}" if names else ""
        yield Cause(f"For this call, {who} ignores the proxy variables{until}.", _advice(options), place, None, changes)
    if wrong["proxy"] and (
        given := settings.get("HTTPS_PROXY") or settings.get("HTTP_PROXY") or settings.get("NO_PROXY")
    ):
        words = list(dict.fromkeys(str(entry_for(c.destinations[0], analysis.facts)) for c in wrong["proxy"]))
        bypass = settings.get("NO_PROXY")
        fix: Fix | str
        if options.no_proxy:
            name = bypass.written_name if bypass else _name(options.no_proxy)
            message = f"{who} goes by its own {given.written_name}, and {name} lacks {words[0]}."
            added = f"Add {listed([f'`{word}`' for word in words])} to {name}."
            fix = _longer_list(caller, name, bypass, words, added) if bypass else added
        else:
            message = f"{who} sends such calls to its own {given.written_name}, for which it reads no bypass list."
            fix = f"Remove {given.written_name} there."
        changes = dict.fromkeys(("NO_PROXY", "no_proxy"), "*")
        yield Cause(message, fix, (bypass or given).origin, None, changes)


def _longer_list(caller: Caller, name: str, bypass: Setting, words: list[str], sentence: str) -> Fix:
    """With the separator that the list has."""
    old = caller.process.settings.get(name, bypass).text
    value = (" " if " " in old and "," not in old else ",").join(filter(None, (old, *words)))
    return Fix((ReplaceValue((name,), value, bypass.origin, bypass.syntax, old=old),), sentence)


def _name(reference: str) -> str:
    """The first of its alternatives, as people write it."""
    return reference.partition("|")[0].lstrip("$/")


def _advice(options: OwnProxy) -> str:
    if options.advice:
        return options.advice
    own = listed([f"`{_name(each)}`" for each in (options.url, options.http, options.https) if each] or ["its own"])
    if options.opt_in:
        other = f" Or name the proxy itself in {own}." if options.url else ""
        return f"Set `{_name(options.opt_in)}: true` beside that destination, and give it the proxy variables.{other}"
    return f"Name the proxy in {own}."
