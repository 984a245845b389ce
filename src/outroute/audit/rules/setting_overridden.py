"""A setting that would work, if a later or stronger one did not replace it."""

from collections.abc import Iterator

from outroute.audit.callers import Caller
from outroute.audit.corrections import set_to
from outroute.audit.meanings import loose_words
from outroute.audit.rules.rule import Cause, Rule
from outroute.audit.scene import Scene
from outroute.audit.site import path_on_node
from outroute.audit.variables import LIST_NAMES, PROXY_NAMES


def _causes(caller: Caller, scene: Scene) -> Iterator[Cause]:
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
            value = ",".join(dict.fromkeys(loose_words(f"{winner.text},{loser.value}")))
        where = path_on_node(tree, winner.origin)
        winning = "a later assignment there" if where == path_on_node(tree, loser.origin) else f"the one in {where}"
        message = f"{lost} has no effect, because {winning} overrides it."
        mended = f"{caller.env[name] or ''},{value}" if name in LIST_NAMES else value
        yield Cause(message, set_to(caller, [name], value), winner.origin, None, {name: mended})


RULE = Rule(
    "setting-overridden",
    "A later or stronger setting replaces the one that would work.",
    "Keep each variable in one place. An environment file beats `Environment=`, and daemon.json beats both.",
    _causes,
)
