"""Try a proxy before `apply` points anything at it."""

from collections.abc import Iterator, Sequence

from outroute.cluster.calls.call import Side, call_to
from outroute.cluster.calls.downloads import IMAGE_PULLS
from outroute.cluster.findings import Finding, Severity
from outroute.cluster.judge import Expectation, Flow
from outroute.plan.grants import Grant
from outroute.plan.model import Plan
from outroute.probe.attempts import Vantage, proxy_of, select
from outroute.probe.dial import Settings
from outroute.probe.findings import result_findings
from outroute.probe.logins import planned_way
from outroute.probe.run import TIMEOUT, run_attempts, trusting
from outroute.probe.verdicts import Result, Verdict
from outroute.routing.decision import proxied
from outroute.routing.destination import Destination
from outroute.targets.output import Materials

# No such host exists (RFC 2606), so asking for it tries the proxy and the login and nothing else.
_NO_HOST = "outroute-probe.invalid"


def preflight_findings(grants: Sequence[Grant], plan: Plan, materials: Materials) -> list[Finding]:
    names = {grant.component for grant in grants}
    flows = [flow for flow in plan.flows if flow.component in names and flow.decision.route == "proxy"]
    flows = [flow for flow in flows if flow.call.side is not Side.CLUSTER]
    flows += _for_proxies_without_calls(grants, flows)
    attempts = select(flows, lambda flow: planned_way(flow, plan, materials.read_login), Vantage()).attempts
    results = run_attempts(attempts, Settings(TIMEOUT, trusting(materials.read_certificates())))
    results = {a: result for a, result in results.items() if a.destination.host != _NO_HOST or result.is_about_proxy}
    return result_findings(attempts, results, _severity)


def _for_proxies_without_calls(grants: Sequence[Grant], flows: list[Flow]) -> Iterator[Flow]:
    tried = {(flow.component, str(proxy.server), proxy.server.scheme) for flow in flows if (proxy := proxy_of(flow))}
    for grant in grants:
        for scheme in ("https", "http"):
            proxy = grant.scope.proxies.for_scheme(scheme)
            if proxy and (key := (grant.component, str(proxy.server), proxy.server.scheme)) not in tried:
                tried.add(key)
                call = call_to(Destination(scheme, _NO_HOST), "any call", Side.OUTSIDE)
                yield Flow(grant.component, call, Expectation("proxy", ""), proxied(f"{scheme}Proxy", proxy.url()))


def _severity(flow: Flow, result: Result) -> Severity:
    """An error only where the change would break a call that the node is known to make."""
    call = flow.call
    if not result.is_failure or result.is_about_proxy:
        return "error" if result.is_failure else "warning"
    if result.verdict is Verdict.UNTRUSTED_CA:
        # Webhooks, issuers and clouds often have a CA of their own, which their callers are given.
        return "error" if call.is_example or call.purpose == IMAGE_PULLS else "warning"
    return "warning" if call.is_example or call.is_optional else "error"
