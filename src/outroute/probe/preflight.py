"""Try a proxy before `apply` points anything at it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from outroute.cluster.calls.call import Side, call_to
from outroute.cluster.findings import Finding, Severity
from outroute.cluster.judge import Expectation, Flow
from outroute.plan.grants import Grant
from outroute.plan.model import Plan
from outroute.probe.attempts import Vantage, proxy_of, select
from outroute.probe.dial import Settings
from outroute.probe.findings import result_findings
from outroute.probe.logins import audited_way, planned_way
from outroute.probe.run import TIMEOUT, run_attempts, trusting
from outroute.probe.verdicts import Result, Verdict
from outroute.routing.decision import proxied
from outroute.routing.destination import Destination
from outroute.targets.output import Materials

# No such host exists (RFC 2606), so asking for it tries the proxy and the login and nothing else.
_NO_HOST = "outroute-probe.invalid"


def preflight_findings(grants: Sequence[Grant], plan: Plan, materials: Materials, today: list[Flow]) -> list[Finding]:
    """An error where the proxy itself fails, or a call would stop working. `today` are the node's present flows."""
    names = {grant.component for grant in grants}
    flows = [flow for flow in plan.flows if flow.component in names and flow.decision.route == "proxy"]
    flows = [flow for flow in flows if flow.call.side is not Side.CLUSTER]
    flows += _for_proxies_without_calls(grants, flows)
    settings = Settings(TIMEOUT, trusting(materials.read_certificates()))
    attempts = select(flows, partial(planned_way, plan=plan, read_login=materials.read_login), Vantage()).attempts
    results = run_attempts(attempts, settings)
    answering = {attempt.way for attempt, result in results.items() if result.verdict is not Verdict.TIMEOUT}
    for attempt, result in list(results.items()):
        if attempt.way not in answering:
            results[attempt] = replace(result, is_about_proxy=True)
        elif attempt.destination.host == _NO_HOST and not result.is_about_proxy:
            del results[attempt]

    failing = {_key(flow) for a, r in results.items() if r.is_failure and not r.is_about_proxy for flow in attempts[a]}
    present_way = partial(audited_way, inventory=plan.planner.inventory)
    present = select([flow for flow in today if _key(flow) in failing], present_way, Vantage()).attempts
    fails_today = {_key(flow): r.is_failure for a, r in run_attempts(present, settings).items() for flow in present[a]}

    def weigh(flow: Flow, result: Result) -> Severity:
        is_new = result.is_about_proxy or not fails_today.get(_key(flow), flow.call.is_example)
        return "error" if result.is_failure and is_new else "warning"

    return result_findings(attempts, results, weigh)


def _key(flow: Flow) -> tuple[str, str]:
    return flow.component, flow.call.label


def _for_proxies_without_calls(grants: Sequence[Grant], flows: list[Flow]) -> Iterator[Flow]:
    tried = {(flow.component, str(proxy.server), proxy.server.scheme) for flow in flows if (proxy := proxy_of(flow))}
    for grant in grants:
        for scheme in ("https", "http"):
            proxy = grant.scope.proxies.for_scheme(scheme)
            if proxy and (key := (grant.component, str(proxy.server), proxy.server.scheme)) not in tried:
                tried.add(key)
                call = call_to(Destination(scheme, _NO_HOST), "any call", Side.OUTSIDE)
                yield Flow(grant.component, call, Expectation("proxy", ""), proxied(f"{scheme}Proxy", proxy.url()))
