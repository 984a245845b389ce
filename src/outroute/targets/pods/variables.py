"""One container's variables: what it has of its own, and how outroute's join them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from outroute.cluster.effective.containers import Store, container_settings
from outroute.cluster.process import Setting
from outroute.cluster.workloads import Container
from outroute.formats.java_options import merge_java_options, without_proxy_options
from outroute.formats.untyped import list_at, text_at
from outroute.plan.grants import Grant
from outroute.routing.proxies import Login
from outroute.routing.variables import COMMON_VARIABLES
from outroute.targets.editing import Object
from outroute.targets.pods.named_lists import with_items
from outroute.targets.pods.record import Claim
from outroute.targets.pods.support import CA_DIRECTORY, secret_name, url_key
from outroute.targets.pods.trust import DIRECTORIES_VARIABLE

JAVA_VARIABLE = "JAVA_TOOL_OPTIONS"
_JAVA_VARIABLES = (JAVA_VARIABLE, "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS", "JAVA_OPTS")
_PROXY_VARIABLES = {name.lower() for name in COMMON_VARIABLES}
_STAND_IN = Login("user", "password")


@dataclass
class Outcome:
    data: Object  # The container as it should be.
    claim: Claim = field(default_factory=Claim)
    # Its own proxy settings. If there are any, and they are not replaced, it gets none of outroute's.
    own: dict[str, Setting] = field(default_factory=dict)
    unmergeable: list[str] = field(default_factory=list)  # Wanted variables that it sets in a way that must stay.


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
    restored = [
        {"name": name, "value": _own_part(name, text_at(variable, "value"))}
        for variable in list_at(container, "env")
        if (name := text_at(variable, "name")) in claim.merged and "valueFrom" not in variable
    ]
    return with_items(container, "env", restored, claim.added)


def _own_part(name: str, value: str) -> str:
    if name in _JAVA_VARIABLES:
        return without_proxy_options(value)
    return value.removesuffix(f":{CA_DIRECTORY}") if name == DIRECTORIES_VARIABLE and ":" in value else ""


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
    bare = without_claim(container.data, earlier)
    written = {text_at(variable, "name"): variable for variable in list_at(bare, "env")}
    settings = container_settings(replace(container, data=bare), namespace, store)
    names = {variable["name"] for variable in wanted}
    own = {name: setting for name, setting in settings.items() if _is_proxy_setting(name, setting.value, names)}
    # What an earlier run was allowed to hide stays hidden.
    unsettled = {name: setting for name, setting in own.items() if name in written or name not in earlier.added}
    if unsettled and not replaces:
        return Outcome(bare, own=unsettled)

    outcome = Outcome(bare, own=unsettled)
    variables = []
    for variable in (*wanted, *({"name": name, "value": value} for name, value in trust.items())):
        name = variable["name"]
        is_joined = name in settings and settings[name].value != "" and (name in trust or name == JAVA_VARIABLE)
        if not is_joined:
            variables.append(variable)
        elif joined := _joined(name, variable["value"], written.get(name)):
            variables.append({"name": name, "value": joined})
        else:
            outcome.unmergeable.append(name)
    dropped = set()
    for name in sorted(own.keys() - names):
        if name in _JAVA_VARIABLES:
            rest = without_proxy_options(text_at(written.get(name), "value") or settings[name].value or "")
            variables.append({"name": name, "value": rest})
        elif name in written and not _comes_from_env_from(name, container, namespace, store):
            dropped.add(name)
        else:
            variables.append({"name": name, "value": ""})  # The only way to hide what `envFrom` brings.
    is_merged = {
        name: name in written and (name not in own or name in _JAVA_VARIABLES) and "valueFrom" not in variable
        for variable in variables
        for name in [variable["name"]]
    }
    outcome.claim = Claim(
        tuple(name for name, merged in is_merged.items() if not merged),
        tuple(name for name, merged in is_merged.items() if merged),
    )
    left = Claim(*(tuple(name for name in part if name not in is_merged) for part in (earlier.added, earlier.merged)))
    outcome.data = with_items(without_claim(container.data, left), "env", variables, dropped)
    return outcome


def _is_proxy_setting(name: str, value: str | None, wanted: set[str]) -> bool:
    """Empty means unset, and charts often leave such variables behind."""
    if name in _JAVA_VARIABLES:
        return value is not None and without_proxy_options(value).split() != value.split()
    return value != "" and (name.lower() in _PROXY_VARIABLES or name in wanted)


def _comes_from_env_from(name: str, container: Container, namespace: str, store: Store) -> bool:
    return name in container_settings(replace(container, data=container.data | {"env": []}), namespace, store)


def _joined(name: str, ours: str, written: Object | None) -> str | None:
    """Both values as one, if the variable takes a list and the container's own can be reached."""
    if written and "valueFrom" in written:
        return None
    theirs = str(written["value"]) if written else f"$({name})"
    if name == JAVA_VARIABLE:
        return merge_java_options(theirs, ours)
    return f"{theirs}:{CA_DIRECTORY}" if name == DIRECTORIES_VARIABLE else None
