"""Try a proxy before `apply` points anything at it, and a direct route before it takes a proxy away."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from outroute.analysis.findings import Finding, Severity
from outroute.analysis.flows import Expectation, Flow
from outroute.cluster.calls.call import Side, call_to
from outroute.plan.grants import Grant
from outroute.plan.model import Plan
from outroute.probe.attempts import Vantage, proxy_of, select
from outroute.probe.credentials import audited_way, planned_way
from outroute.probe.dial import Settings
from outroute.probe.run import TIMEOUT, result_findings, run_attempts, trusting
from outroute.probe.verdicts import Result, Verdict
from outroute.routing.decision import proxied
from outroute.routing.destination import Destination
from outroute.targets.output import Materials

# No such host exists (RFC 2606), so asking for it tries the proxy and the credentials and nothing else.
_NO_HOST = "outroute-probe.invalid"


def calls_to_try(repointed: Sequence[Grant], today: list[Flow], after: list[Flow]) -> list[Flow]:
    """Outside calls that will go another way. No flow shows that `repointed` get a new proxy, credentials or CA."""
    names = {grant.component for grant in repointed}
    names |= {grant.program.embeds.name for grant in repointed if grant.program and grant.program.embeds}
    ways_today = {(_key(flow), flow.decision.route, flow.decision.proxy) for flow in today}

    def is_rerouted(flow: Flow) -> bool:
        route = flow.decision.route
        is_new = (_key(flow), route, flow.decision.proxy) not in ways_today
        return (route == "direct" and is_new) or (route == "proxy" and (is_new or flow.component in names))

    flows = [flow for flow in after if flow.call.side is not Side.CLUSTER and is_rerouted(flow)]
    return [*flows, *_for_proxies_without_calls(repointed, flows)]


def preflight_findings(flows: list[Flow], today: list[Flow], plan: Plan, materials: Materials) -> list[Finding]:
    """An error where a proxy itself fails, or a call that works today would stop working."""
    settings = Settings(TIMEOUT, trusting(materials.read_certificates()))
    attempts = select(
        flows, partial(planned_way, plan=plan, read_credentials=materials.read_credentials), Vantage()
    ).attempts
    results = run_attempts(attempts, settings)
    answering = {attempt.way for attempt, result in results.items() if result.verdict is not Verdict.TIMEOUT}
    for attempt, result in list(results.items()):
        if attempt.way.proxy and attempt.way not in answering:
            results[attempt] = replace(result, is_about_proxy=True)
        elif attempt.destination.host == _NO_HOST and not result.is_about_proxy:
            del results[attempt]

    failing = {_key(flow) for a, r in results.items() if r.is_failure and not r.is_about_proxy for flow in attempts[a]}
    present_way = partial(audited_way, inventory=plan.planner.inventory)
    present = select([flow for flow in today if _key(flow) in failing], present_way, Vantage()).attempts
    working = {
        _key(flow) for a, r in run_attempts(present, settings).items() if not r.is_failure for flow in present[a]
    }

    def weigh(flow: Flow, result: Result) -> Severity:
        return "error" if result.is_failure and (result.is_about_proxy or _key(flow) in working) else "warning"

    return result_findings(attempts, results, weigh)


def _key(flow: Flow) -> tuple[str, str]:
    return flow.component, flow.call.label


def _for_proxies_without_calls(grants: Sequence[Grant], flows: list[Flow]) -> Iterator[Flow]:
    dialled = (flow for flow in flows if flow.call.destinations)
    tried = {(flow.component, str(proxy.server), proxy.server.scheme) for flow in dialled if (proxy := proxy_of(flow))}
    for grant in grants:
        for scheme in ("https", "http"):
            proxy = grant.scope.proxies.for_scheme(scheme)
            if proxy and (key := (grant.component, str(proxy.server), proxy.server.scheme)) not in tried:
                tried.add(key)
                call = call_to(Destination(scheme, _NO_HOST), "any call", Side.OUTSIDE)
                decision = proxied(f"{scheme}Proxy", proxy.url())
                yield Flow(grant.component, call, Expectation("proxy", ""), decision, grant.scope.name)
