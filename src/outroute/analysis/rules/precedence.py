"""Settings that another one overrides or contradicts, or that stand in a file which is never read."""

from collections.abc import Iterator

from outroute.analysis.callers import Caller
from outroute.analysis.corrections import set_to, shown
from outroute.analysis.evidence import path_on_node, proxy_server
from outroute.analysis.findings import Severity
from outroute.analysis.fixes import Fix, MoveFile, SetValue
from outroute.analysis.intended_entries import intended_entries_of, split_leniently
from outroute.analysis.model import Analysis
from outroute.analysis.rules.rule import Cause
from outroute.analysis.rules.systemd_drops_line import as_the_program_gets
from outroute.analysis.variables import LIST_NAMES, PROXY_NAMES, proxies_in
from outroute.cluster.effective.unread import unread_files
from outroute.cluster.process import Process, UnreadFile
from outroute.cluster.tree import Tree


def setting_overridden(caller: Caller, analysis: Analysis) -> Iterator[Cause]:
    tree = caller.process.tree
    for name, loser in caller.process.overridden if caller.faults else ():
        if name not in (*LIST_NAMES, *PROXY_NAMES) or not loser.value or caller.env.get(name) == loser.value:
            continue
        lost = f"{name} in {path_on_node(tree, loser.origin)}"
        if not (winner := caller.settings.get(name)):
            if loser.inherited_from:
                continue  # It was meant for others, and is kept from this service on purpose.
            message = f"{lost} is taken away again, by an empty `Environment=` or by `UnsetEnvironment=`."
            yield Cause(message, "Remove the line that takes it away.", loser.origin, None, {name: loser.value})
            continue
        value = loser.value
        if name in LIST_NAMES:
            value = ",".join(dict.fromkeys(split_leniently(f"{winner.text},{loser.value}")))
        where = path_on_node(tree, winner.origin)
        winning = "a later assignment there" if where == path_on_node(tree, loser.origin) else f"the one in {where}"
        message = f"{lost} has no effect, because {winning} overrides it."
        changes = f"{caller.env[name] or ''},{value}" if name in LIST_NAMES else value
        yield Cause(message, set_to(caller, [name], value), winner.origin, None, {name: changes})


def file_not_read(caller: Caller, analysis: Analysis) -> Iterator[Cause]:
    process = caller.process
    for unread in unread_files(process):
        assert process.tree is not None
        # Beside settings that work, it is most likely a backup.
        is_missed = unread.is_meant_for_it and not proxies_in(caller.env)
        yield Cause(
            f"The proxy settings in {unread.path} do not reach it: {unread.why}.",
            _put_into_effect(unread, process, process.tree),
            process.tree.locate(unread.path),
            "warning" if is_missed else None,
            as_the_program_gets(unread.variables, process),
        )


def _put_into_effect(unread: UnreadFile, process: Process, tree: Tree) -> Fix | str:
    if unread.move_to:
        return Fix((MoveFile(tree.locate(unread.path), unread.move_to),))
    # A daemon's own JSON with the wrong keys stays wrong beside a drop-in, and a drop-in shows its password to all.
    is_daemons = unread.is_meant_for_it and unread.path.endswith(".json")
    if not process.unit or is_daemons or any("@" in value for value in unread.variables.values()):
        return unread.advice
    path = f"/etc/systemd/system/{process.unit}.service.d/http-proxy.conf"
    edits = (SetValue((name,), value, tree.locate(path), "unit") for name, value in unread.variables.items())
    return Fix(tuple(edits), f"Under `[Service]` in {path}:")


def case_conflict(caller: Caller, analysis: Analysis) -> Iterator[Cause]:
    for upper in ("NO_PROXY", "HTTPS_PROXY", "HTTP_PROXY"):
        names = (upper, upper.lower())
        first, second = (caller.env.get(name) for name in names)
        if first is None or second is None or first == second or caller.is_java:
            continue
        is_go = [client.id for client in caller.routing.clients] == ["go"]
        severity: Severity = "warning"
        if not (first and second):
            empty, full = names if second else names[::-1]
            value, severity = first or second, "info"
            message = f"{empty} is empty while {full} is set, and some clients take the empty one."
        elif upper == "NO_PROXY":
            ours, theirs = split_leniently(first), split_leniently(second)
            only_lower, only_upper = [w for w in theirs if w not in ours], [w for w in ours if w not in theirs]
            if not (only_lower or only_upper):
                continue
            has, lacks = names[::-1] if only_lower and (is_go or not only_upper) else names
            word = _most_missed(only_lower if has == names[1] else only_upper, caller)
            value, severity = ",".join([*ours, *only_lower]), "info" if is_go and not only_lower else "warning"
            message = f"{has} has {shown(word)} and {lacks} does not. A client reads one of the two, and never both."
        elif (servers := [proxy_server(first), proxy_server(second)])[0] != servers[1] and all(servers):
            value = first
            message = (
                f"{upper} names {servers[0]} and {names[1]} names {servers[1]}. Go takes the first, curl the second."
            )
        else:
            continue
        is_inherited = all(caller.settings[name].inherited_from for name in names)
        origin = caller.settings[names[0] if is_go else names[1]].origin
        yield Cause(
            message, set_to(caller, names, value), origin, severity, dict.fromkeys(names, value), None, is_inherited
        )


def _most_missed(words: list[str], caller: Caller) -> str:
    """The one that a failing call needs, if any does."""
    failing = [destination for check in caller.faults for destination in check.flow.call.destinations]
    needed = (word for word in words for entry in intended_entries_of(word) if any(map(entry.matches, failing)))
    return next(needed, words[0])
