"""One container's variables: what it has of its own, and how outroute's join them."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace

from outroute.analysis.findings import Finding
from outroute.cluster.effective.containers import Store, container_settings
from outroute.cluster.loaded_files import mounted_files
from outroute.cluster.made_pods import MadeWorkload
from outroute.cluster.process import Process, Setting
from outroute.cluster.record import Claim
from outroute.cluster.workloads import CLIENT_ANNOTATION, Container
from outroute.formats.java_options import merge_java_options, without_proxy_options
from outroute.formats.untyped import list_at, text_at
from outroute.plan.grants import Grant
from outroute.plan.overlay import JAVA_VARIABLES, is_own_proxy_setting
from outroute.redaction import Password
from outroute.routing.clients.java import TOOL_OPTIONS
from outroute.routing.clients.node import OPT_IN
from outroute.routing.proxies import Credentials
from outroute.targets.editing import Object
from outroute.targets.pods.named_lists import settled, with_items, with_value
from outroute.targets.pods.support import CA_DIRECTORY, CA_FILE, secret_name, url_key
from outroute.targets.pods.trust import ALL_DIRECTORIES, DIRECTORIES_VARIABLE, JAVA_OPTION, has_own_trust_store

_STAND_IN = Credentials("user", Password("password"))


@dataclass
class Outcome:
    data: Object  # The container as it should be.
    claim: Claim = field(default_factory=Claim)
    # Its own proxy settings. If there are any, and they are not replaced, it gets none of outroute's.
    own: dict[str, Setting] = field(default_factory=dict)
    is_replaceable: bool = True
    unmergeable: list[str] = field(default_factory=list)  # Wanted variables that it sets in a way that must stay.
    unseen: list[str] = field(default_factory=list)  # What its `envFrom` names and the sources lack.
    keeps_trust_store: bool = False  # It names a Java trust store of its own.


def grant_variables(grant: Grant) -> list[Object]:
    """A variable that would hold the password refers to the Secret."""
    env = grant.env(_STAND_IN if grant.credentials else None)
    urls = {
        proxy.url(_STAND_IN): url_key(scheme)
        for scheme in ("http", "https")
        if (proxy := grant.proxies.for_scheme(scheme))
    }
    plain = grant.env()
    return [
        {"name": name, "valueFrom": {"secretKeyRef": {"name": secret_name(grant.scope), "key": urls[value]}}}
        if value in urls
        else {"name": name, "value": plain[name]}
        for name, value in env.items()
        if value in urls or name in plain
    ]


def without_claim(container: Object, claim: Claim) -> Object:
    """The container as it was before outroute wrote to it."""
    env = list_at(container, "env")
    # Where a name is repeated, outroute wrote to the last entry. Others may have been put after it since.
    merged = {variable["name"]: index for index, variable in enumerate(env) if variable["name"] in claim.merged}
    merged |= {v["name"]: index for index, v in enumerate(env) if v["name"] in merged and _has_proxy_options(v)}
    restored = []
    for index, variable in enumerate(env):
        name = variable["name"]
        rest = _own_part(name, text_at(variable, "value"))
        # People add their JVM options to the variable that is there, even where outroute made it, or refer to it.
        is_used = rest not in ("", f"$({name})") or any(later["name"] == name for later in env[index + 1 :])
        is_added_to = name in claim.added and name == TOOL_OPTIONS and is_used
        if index == merged.get(name) or is_added_to:
            restored.append(settled(variable, {"name": name, "value": rest}))
        elif name not in claim.added:
            restored.append(variable)
    return container if restored == env else with_value(container, "env", restored)


def _has_proxy_options(variable: Object) -> bool:
    return variable["name"] in JAVA_VARIABLES and is_own_proxy_setting(variable["name"], text_at(variable, "value"))


def _without_java_proxy(container: Object, names: Collection[str]) -> Object:
    env = [
        v | {"value": without_proxy_options(text_at(v, "value"))} if v["name"] in names and _has_proxy_options(v) else v
        for v in list_at(container, "env")
    ]
    return container | {"env": env} if env else container


def _own_part(name: str, value: str) -> str:
    if name in JAVA_VARIABLES:
        return without_proxy_options(value.replace(f" {JAVA_OPTION}", ""))
    if name == DIRECTORIES_VARIABLE and value != ALL_DIRECTORIES:
        return ":".join(folder for folder in value.split(":") if folder != CA_DIRECTORY)
    return ""


def with_variables(
    container: Container,
    wanted: list[Object],
    trust: Mapping[str, str],
    earlier: Claim,
    namespace: str,
    store: Store,
    *,
    replaces: bool,
) -> Outcome:
    """`wanted` are the proxy's variables, and `trust` those that add the CA."""
    bare = replace(container, data=without_claim(container.data, earlier))
    written = {text_at(variable, "name"): variable for variable in list_at(bare.data, "env")}
    settings = _settings(bare, namespace, store)
    names = {variable["name"] for variable in wanted}
    own = {name: setting for name, setting in settings.items() if is_own_proxy_setting(name, setting.value)}
    wanted = [variable for variable in wanted if variable["name"] not in OPT_IN.keys() & settings.keys()]
    # What `envFrom` brings, and an earlier run was allowed to hide, stays hidden.
    unsettled = {name: setting for name, setting in own.items() if name in written or name not in earlier.added}
    outcome = Outcome(bare.data, own=unsettled, unseen=_unseen_sources(container, namespace, store))
    # Java reads no variables, so only its own properties can stand in for its own properties.
    in_java = {name: text_at(written.get(name), "value") for name in JAVA_VARIABLES if name in own.keys() - names}
    outcome.is_replaceable = not in_java or (TOOL_OPTIONS in names and all(in_java.values()))
    if unsettled and not (replaces and outcome.is_replaceable):
        return outcome

    if java_option := trust.get(TOOL_OPTIONS):
        trust = {name: value for name, value in trust.items() if name != TOOL_OPTIONS}
        outcome.keeps_trust_store = has_own_trust_store(container, settings)
        if not outcome.keeps_trust_store:
            wanted = [v | {"value": f"{v['value']} {java_option}"} if v["name"] == TOOL_OPTIONS else v for v in wanted]
    variables: dict[str, Object] = {}
    for variable in (*wanted, *({"name": name, "value": value} for name, value in trust.items())):
        name = variable["name"]
        if name not in settings or settings[name].value == "" or not (name in trust or name == TOOL_OPTIONS):
            variables[name] = variable
        elif joined := _joined(name, variable["value"], written.get(name)):
            variables[name] = {"name": name, "value": joined}
        else:
            outcome.unmergeable.append(name)
    dropped = own.keys() - set(JAVA_VARIABLES)
    # An empty value is the only way to hide what `envFrom` brings.
    hidden = (name for name in sorted(dropped - names) if _comes_from_env_from(name, container, namespace, store))
    variables |= {name: {"name": name, "value": ""} for name in hidden}
    merged = [name for name in variables if name in written.keys() - dropped]
    outcome.claim = Claim(tuple(name for name in variables if name not in merged), tuple(merged))
    # What is still wanted changes where it stands, since later variables may refer to it.
    outdated = Claim(tuple(set(earlier.added) - set(outcome.claim.added)), earlier.merged)
    data = _without_java_proxy(without_claim(container.data, outdated), own)
    outcome.data = with_items(data, "env", list(variables.values()), dropped)
    return outcome


def _settings(container: Container, namespace: str, store: Store) -> dict[str, Setting]:
    """A reference counts as set even while it yields nothing, since what it points at may change."""
    settings = container_settings(container, namespace, store)
    for index, variable in enumerate(list_at(container.data, "env")):
        name = variable["name"]
        if variable.get("valueFrom") and not (name in settings and settings[name].value):
            settings[name] = Setting(None, container.location.at("env", index))
    return settings


def _unseen_sources(container: Container, namespace: str, store: Store) -> list[str]:
    return [
        f"{kind} {name}"
        for source in list_at(container.data, "envFrom")
        for kind, key in (("ConfigMap", "configMapRef"), ("Secret", "secretRef"))
        if (name := text_at(source, key, "name")) and (kind, namespace, name) not in store
    ]


def _comes_from_env_from(name: str, container: Container, namespace: str, store: Store) -> bool:
    return name in container_settings(replace(container, data=container.data | {"env": []}), namespace, store)


def _joined(name: str, ours: str, written: Object | None) -> str | None:
    """Both values as one, if the variable takes a list and the container's own can be reached."""
    if written and written.get("valueFrom"):
        return None
    theirs = str(written["value"]) if written else f"$({name})"
    if name == TOOL_OPTIONS:
        return merge_java_options(theirs, ours)
    return f"{theirs}:{CA_DIRECTORY}" if name == DIRECTORIES_VARIABLE else None


def own_settings_findings(grant: Grant, container: Container, outcome: Outcome) -> Iterator[Finding]:
    who = f"Container `{container.name}`"
    for name in outcome.unmergeable:
        rule, lacks = ("own-settings-kept", "proxy") if name == TOOL_OPTIONS else ("ca-not-trusted", "CA")
        message = f"{who} sets {name} in a way that cannot be added to, so it does not get the {lacks}."
        fix = f"Remove {name}, or add the {lacks} to it yourself."
        yield Finding(rule, "warning", grant.component, message, fix, location=container.location)
    if outcome.keeps_trust_store:
        message = f"{who} sets its own javax.net.ssl.trustStore options, so it does not get the CA."
        fix = f"Import {CA_FILE} into that store with `keytool -importcert`, or remove the options."
        yield Finding("ca-not-trusted", "warning", grant.component, message, fix, location=container.location)
    if outcome.unseen and TOOL_OPTIONS in outcome.claim.added:
        message = f"{who} takes variables from {outcome.unseen[0]}. Any {TOOL_OPTIONS} in there is now hidden."
        fix = "Give that object with -f, and its options are kept."
        yield Finding("own-settings-unseen", "warning", grant.component, message, fix, location=container.location)
    env = {name: setting.value for name, setting in outcome.own.items()}
    if not env or env == grant.env():
        return
    where = next(iter(outcome.own.values())).origin
    if outcome.claim != Claim():
        message = f"{who} had its own {', '.join(env)}, which the policy's settings replace."
        yield Finding("own-settings-replaced", "info", grant.component, message, location=where)
        return
    message = f"{who} keeps its own {', '.join(env)}, and gets nothing from scope `{grant.scope.name}`."
    fix = "Remove them, or have them replaced (`inject --replace`)."
    if not outcome.is_replaceable and grant.client.id != "java":
        fix = f"It runs Java, so annotate the pod with `{CLIENT_ANNOTATION}: java`. {fix}"
    yield Finding("own-settings-kept", "warning", grant.component, message, fix, location=where)


def switch_findings(grant: Grant, container: Container, store: Store) -> Iterator[Finding]:
    """For a program that reads the variables only where its configuration says so, while that cannot be seen."""
    switches = (call.own_proxy.opt_in for call in (grant.program.calls if grant.program else ()) if call.own_proxy)
    if not (grant.program and grant.program.own_proxy and (switch := next(filter(None, switches), None))):
        return
    if grant.workload is None or isinstance(grant.workload, MadeWorkload):
        return
    process = Process(grant.component, grant.form, {}, container.location, workload=grant.workload, container=container)
    if not any(mounted_files(process, store)):
        message = f"{grant.program.name} ignores the variables unless its configuration, which is not seen, opts in."
        fix = f"Set `{switch}: true` for each outside destination."
        yield Finding("own-setting", "warning", grant.component, message, fix, location=container.location)
