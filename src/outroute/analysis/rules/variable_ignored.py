"""The proxy is given under a name that this client does not read."""

import re
from collections.abc import Iterator

from outroute.analysis.callers import Caller
from outroute.analysis.clients import BUSYBOX_WGET
from outroute.analysis.corrections import add_like, add_to_java, write_beside
from outroute.analysis.evidence import proxy_server
from outroute.analysis.fixes import Fix
from outroute.analysis.missing_entries import java_list, java_proxy, missing_words
from outroute.analysis.model import Analysis
from outroute.analysis.rules.look_alikes import look_alikes
from outroute.analysis.rules.rule import Cause
from outroute.analysis.variables import JAVA_LIST, PROXY_NAMES, java_properties, proxies_in, unread_jvm_options
from outroute.cluster.facts import Facts
from outroute.cluster.process import Setting

# Clients that read a variable only in one spelling, or in the place of another.
_STAND_INS = {
    "https_proxy": ("HTTPS_PROXY", "http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"),
    "http_proxy": ("HTTP_PROXY", "https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"),
    "no_proxy": ("NO_PROXY",),
}


def variable_ignored(caller: Caller, analysis: Analysis) -> Iterator[Cause]:
    if not caller.faults and not caller.is_main:
        return
    yield from look_alikes(caller, analysis)
    if caller.is_java:
        yield from _for_java(caller, analysis.facts)
    elif caller.faults:
        yield from _missing(caller)


def _missing(caller: Caller) -> Iterator[Cause]:
    env, who = caller.env, ", ".join(client.id for client in caller.routing.clients)
    who = f"the {who} client does" if len(caller.routing.clients) == 1 else "its client does"
    for wanted, stand_ins in _STAND_INS.items():
        given = next((name for name in stand_ins if env.get(name)), None)
        if given is None or env.get(wanted):
            continue
        setting, value = caller.settings[given], env[given] or ""
        if given == wanted.upper():
            message, names = f"Only the upper-case {given} is set, which {who} not read.", [wanted]
        else:
            message = f"{given} is set but {wanted.upper()} is not, and {who} not take the one for the other."
            names = [wanted.upper(), wanted]
        prefix = setting.written_name.removesuffix(given) if setting.written_name.endswith(given) else ""
        fix: Fix | str = Fix((add_like(caller, given, [prefix + name for name in names]),))
        yield Cause(message, fix, setting.origin, None, dict.fromkeys(names, value))
    if BUSYBOX_WGET in caller.routing.clients and env.get("http_proxy"):
        message = "BusyBox's wget sends everything to http_proxy, and reads no bypass list."
        fix = "Give that wget the option `-Y off`."
        yield Cause(message, fix, caller.process.location, None, {"http_proxy": "", "https_proxy": ""})
    given = next(iter(proxies_in(env)), None)
    if given and caller.client_id.startswith("node") and env.get("NODE_USE_ENV_PROXY") != "1":
        message = "Node's own fetch ignores the proxy variables unless NODE_USE_ENV_PROXY is 1."
        fix = Fix((add_like(caller, given, ["NODE_USE_ENV_PROXY"], "1"),))
        yield Cause(message, fix, caller.settings[given].origin, None, {"NODE_USE_ENV_PROXY": "1"})


def _for_java(caller: Caller, facts: Facts) -> Iterator[Cause]:
    env, process = caller.env, caller.process
    for name in unread_jvm_options(process):
        meant = java_properties(process.settings[name], name)
        if properties := {n: s.value for n, s in meant if s.value and not env.get(n)}:
            message = f"The JVM does not read {name}; only start scripts do, and the command is `java` itself."
            yield Cause(message, add_to_java(caller, properties), process.settings[name].origin, "warning", properties)
            return
    for name in [name for name in env if name != JAVA_LIST and re.search(r"(?i)\.non?proxy", name)]:
        if (value := env[name]) and not env.get(JAVA_LIST):
            message = f"Java has no property {name}; {JAVA_LIST} is the list for https too."
            value = "|".join([value, *missing_words(caller, {JAVA_LIST: value}, facts)])
            yield Cause(
                message,
                Fix((write_beside(caller.settings[name], [JAVA_LIST], value),)),
                caller.settings[name].origin,
                changes={JAVA_LIST: value},
            )
    if not caller.faults:
        return
    bypass = next((name for name in ("NO_PROXY", "no_proxy") if env.get(name)), "")
    if env.get("http.proxyHost") or env.get("https.proxyHost"):
        for scheme, other in (("https", "http"), ("http", "https")):
            if not env.get(f"{scheme}.proxyHost"):
                missing = {f"{scheme}.proxy{part}": env.get(f"{other}.proxy{part}") or "" for part in ("Host", "Port")}
                message = f"{other}.proxyHost is set but {scheme}.proxyHost is not, and Java needs one for each scheme."
                yield _add_properties(caller, message, missing, caller.settings[f"{other}.proxyHost"])
        if bypass and not env.get(JAVA_LIST):
            message = f"Java does not read {bypass}; its list is {JAVA_LIST}."
            yield _add_properties(
                caller, message, java_list(caller, env[bypass] or "", {}, facts), caller.settings[bypass]
            )
    elif (given := next((n for n in PROXY_NAMES if env.get(n)), None)) and (server := proxy_server(env[given] or "")):
        wanted = java_proxy(server) | java_list(caller, env.get(bypass) or "", java_proxy(server), facts)
        message = f"Java does not read {given}; it needs -Dhttps.proxyHost."
        yield _add_properties(caller, message, wanted, caller.settings[given])


def _add_properties(caller: Caller, message: str, properties: dict[str, str], place: Setting) -> Cause:
    properties = {name: value for name, value in properties.items() if value}
    return Cause(message, add_to_java(caller, properties), place.origin, None, properties)
