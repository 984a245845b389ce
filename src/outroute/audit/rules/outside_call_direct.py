"""An outside call that goes direct, although the site uses a proxy."""

from collections.abc import Iterator

from outroute.audit.callers import Caller, Verdict
from outroute.audit.rules.rule import Rule, and_the_others, the_call, worst_and_surest_first
from outroute.audit.scene import Scene
from outroute.audit.site import is_public, proxy_server
from outroute.audit.variables import proxies_in
from outroute.cluster.findings import Finding
from outroute.formats.systemd_unit import quote_word


def _check(scene: Scene) -> Iterator[Finding]:
    groups: dict[Caller, list[Verdict]] = {}
    for caller, verdict in scene.unexplained:
        if verdict.wrong and verdict.wrong.route == "direct" and not verdict.failing:
            groups.setdefault(caller, []).append(verdict)
    for caller, found in groups.items():
        verdicts = worst_and_surest_first(
            sorted(found, key=lambda v: not any(map(is_public, v.flow.call.destinations)))
        )
        first, call = verdicts[0], verdicts[0].flow.call
        because = first.flow.decision.reason if proxies_in(caller.env) else "It has no proxy"
        message = f"{because}, so {the_call(first)} goes direct; but {first.flow.expectation.why}."
        symptom = f"{call.symptom}, with a time-out or no such host" if call.symptom else "a time-out, or no such host"
        location = caller.process.location
        fix = _fix(caller, scene)
        yield Finding(
            RULE.slug,
            first.severity or "warning",
            caller.component,
            message + and_the_others(verdicts),
            fix,
            call.label,
            location,
            symptom,
        )


def _fix(caller: Caller, scene: Scene) -> str:
    process, evidence = caller.process, scene.site.evidence_for(caller.process)
    server = evidence and proxy_server(evidence.proxy)
    if scene.plan or caller.routing.relay or not (evidence and server):
        return "Give it a proxy for this destination: with a policy, through a scope that names it."
    url = f"{server.scheme}://{'USER:***@' * ('@' in evidence.proxy)}{server}"
    values = {"HTTP_PROXY": url, "HTTPS_PROXY": url} | ({"NO_PROXY": evidence.bypass} if evidence.bypass else {})
    if process.component == "apt":
        return f'Write `Acquire::http::Proxy "{url}";` into /etc/apt/apt.conf.d/90proxy.'
    if process.component == "dnf":
        return f"Write `proxy={url}` under `[main]`."
    if caller.is_java:
        return f"Add `-Dhttps.proxyHost={server.host} -Dhttps.proxyPort={server.port}` and a list of inside hosts."
    if process.unit:
        line = " ".join(quote_word(f"{name}={value}") for name, value in values.items())
        return (
            f"Write `Environment={line}` under `[Service]` in /etc/systemd/system/{process.unit}.service.d/"
            f"http-proxy.conf, then run `systemctl daemon-reload` and `systemctl restart {process.unit}`."
        )
    return "Set " + ", ".join(f"`{name}={value}`" for name, value in values.items()) + ", in both letter cases."


RULE = Rule(
    "outside-call-direct",
    "A call to the outside goes direct, although the site uses a proxy.",
    "Give the program the proxy. If it has a direct way out, say so in a policy, or silence the rule.",
    check=_check,
)
