"""A program's own proxy settings, as they stand in one process."""

from dataclasses import replace

from outroute.cluster.calls.call import OwnRoute
from outroute.cluster.calls.references import Block, Values
from outroute.cluster.process import Process, Setting
from outroute.programs.model import OwnProxy
from outroute.routing.variables import COMMON_VARIABLES


def own_route(own: OwnProxy | None, values: Values, block: Block | None) -> OwnRoute | None:
    """None where the usual variables decide."""
    if own is None:
        return None
    if own.within:
        found_in = values.blocks(own.within, block)
        if not found_in and own.within.startswith("kind:"):
            unseen = Setting(None, values.process.location)
            return OwnRoute(own, (("HTTP_PROXY", unseen), ("HTTPS_PROXY", unseen)), True)
        block = found_in[0] if found_in else Block({}, {}, values.process.location, "field", is_file=True)
    wanted = {"HTTP_PROXY": own.http or own.url, "HTTPS_PROXY": own.https or own.url, "NO_PROXY": own.no_proxy}
    settings: dict[str, Setting] = {}
    for name, reference in wanted.items():
        if found := values.all(reference, block):
            settings[name] = _as_list(found) if name == "NO_PROXY" else found[0]
    has_url = bool(own.url) and "HTTPS_PROXY" in settings
    ignores = has_url or own.ignores_variables or (bool(own.opt_in) and not values.is_on(own.opt_in, block))
    if not (ignores or settings):
        return None
    switch = block.location if block and not block.is_file and own.opt_in and not settings else None
    return OwnRoute(own, tuple(settings.items()), ignores, switch)


def _as_list(found: list[Setting]) -> Setting:
    """Such lists are also written as YAML's, or with spaces."""
    if any(setting.value is None for setting in found):
        return replace(found[0], value=None)
    words = (word for setting in found for word in (setting.value or "").replace(",", " ").split())
    return replace(found[0], value=",".join(words), written=None)


def with_own_route(process: Process, route: OwnRoute) -> Process:
    """The process as these calls see it: its own settings stand under the usual names."""
    own = dict(route.settings)
    hidden = set(COMMON_VARIABLES) if route.ignores_variables else {name.lower() for name in own}
    kept = {name: setting for name, setting in process.settings.items() if name not in hidden}
    is_planned = bool(own) and all(setting.planned_scope for setting in own.values())
    return replace(
        process,
        settings=kept | own | {name.lower(): setting for name, setting in own.items()},
        overridden=(),
        unseen_sources=() if route.ignores_variables and "$" not in route.options.url else process.unseen_sources,
        planned_scope=process.planned_scope if is_planned else "",
    )
