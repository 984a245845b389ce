"""A call that goes wrong in some of the clients that the program may have."""

from collections.abc import Iterator

from outroute.audit.bypass_cures import with_cures
from outroute.audit.rules.inside_call_proxied import proxied_calls
from outroute.audit.rules.rule import Rule, and_the_others, the_call
from outroute.audit.scene import Scene
from outroute.cluster.findings import Finding
from outroute.cluster.misroutes import VERBS
from outroute.cluster.workloads import CLIENT_ANNOTATION

NAME_THE_CLIENT = f"If it has another client, name that with the annotation `{CLIENT_ANNOTATION}`."


def _check(scene: Scene) -> Iterator[Finding]:
    groups = list(with_cures(proxied_calls(scene, are_sure=False), scene.facts))
    groups += [
        (caller, [v], f"For those, {v.wrong.reason}.", caller.process.location)
        for caller, v in scene.unexplained
        if v.failing and v.wrong and v.wrong.route != "proxy"
    ]
    for caller, verdicts, fix, location in groups:
        first, call = verdicts[0], verdicts[0].flow.call
        assert first.wrong is not None
        message = (
            f"Its HTTP client is unknown. In {', '.join(first.failing)}, {the_call(first)} "
            f"{VERBS[first.wrong.route]}, but {first.flow.expectation.why}.{and_the_others(verdicts)}"
        )
        fix = f"{fix} {NAME_THE_CLIENT}" if caller.process.container else fix
        symptom = call.symptom_on(first.wrong.route)
        yield Finding(RULE.slug, "warning", caller.component, message, fix, call.label, location, symptom)


RULE = Rule(
    "client-dependent",
    "A call goes the wrong way in some of the clients that the program may have.",
    f"Spell the settings so that all of them agree, or name the client with `{CLIENT_ANNOTATION}`.",
    check=_check,
)
