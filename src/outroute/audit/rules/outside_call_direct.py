"""An outside call that goes direct, although the site uses a proxy."""

from collections.abc import Iterator

from outroute.audit.bypass_cures import java_list, java_proxy, words_lacking
from outroute.audit.callers import Caller, Verdict
from outroute.audit.corrections import add_to_java
from outroute.audit.meanings import loose_words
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
        symptom = call.symptom_on("direct")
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
    if scene.plan or caller.routing.relay:
        return "Give it a proxy for this destination, through a scope of the policy that names it."
    if not (evidence and server):
        return "Set HTTPS_PROXY and HTTP_PROXY to the site's proxy, and NO_PROXY to the inside destinations."
    url = f"{server.scheme}://{'USER:***@' * ('@' in evidence.proxy)}{server}"
    if process.component == "apt":
        return f'Write `Acquire::http::Proxy "{url}";` into /etc/apt/apt.conf.d/90proxy.'
    if process.component == "dnf":
        return f"Write `proxy={url}` under `[main]`."
    if caller.is_java:
        return add_to_java(java_proxy(server) | java_list(caller, evidence.bypass, java_proxy(server), scene.facts))
    # Another program's list may lack what this one calls.
    words = loose_words(evidence.bypass)
    trial = {"HTTP_PROXY": server.url, "HTTPS_PROXY": server.url, "NO_PROXY": ",".join(words)}
    trial |= {name.lower(): value for name, value in trial.items()}
    bypass = ",".join(dict.fromkeys([*words, *words_lacking(caller, trial, scene.facts)]))
    values = {"HTTP_PROXY": url, "HTTPS_PROXY": url} | ({"NO_PROXY": bypass} if bypass else {})
    if not process.unit:
        return "Set " + ", ".join(f"`{name}={value}`" for name, value in values.items()) + ", in both letter cases."
    line = " ".join(quote_word(f"{name}={value}") for name, value in values.items())
    path = f"/etc/systemd/system/{process.unit}.service.d/http-proxy.conf"
    restart = f"`systemctl daemon-reload` and `systemctl restart {process.unit}`"
    then = f", as one of its files, and add {restart} to its boot commands" if process.spec else f", then run {restart}"
    return f"Write `Environment={line}` under `[Service]` in {path}{then}."


RULE = Rule(
    "outside-call-direct",
    "A call to the outside goes direct, although the site uses a proxy.",
    "Give the program the proxy. If it has a direct way out, say so in a policy, or silence the rule.",
    check=_check,
)
