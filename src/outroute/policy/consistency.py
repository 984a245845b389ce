"""Mistakes that span several fields.

These checks read the raw document, so that they are reported together with the mistakes that
keep the model from being built.
"""

from collections.abc import Iterator
from typing import Any

from outroute.formats.command_line import comma_list
from outroute.formats.untyped import dig, list_at, mapping_at, port_at, text_at
from outroute.location import KeyPath
from outroute.policy.values import shown
from outroute.programs.catalog import BUILT_IN

Mistakes = Iterator[tuple[KeyPath, str]]


def inconsistencies(document: Any) -> Mistakes:
    spec = mapping_at(document, "spec")
    yield from _references(spec, ("spec",))
    scopes = [(index, scope) for index, scope in enumerate(list_at(spec, "scopes")) if isinstance(scope, dict)]
    for index, scope in scopes:
        yield from _references(scope, ("spec", "scopes", index))
        yield from _scope(spec, scope, ("spec", "scopes", index))
    yield from _repeats(scopes)


def _references(part: dict[str, Any], path: KeyPath) -> Mistakes:
    if isinstance(part.get("credentials"), dict):
        yield from _credentials(part["credentials"], (*path, "credentials"))
    if part.get("trustedCA") == {}:
        yield (*path, "trustedCA"), "needs `file` or `configMapRef`"


def _credentials(stated: dict[str, Any], path: KeyPath) -> Mistakes:
    given = {key for key, value in stated.items() if value is not None}
    is_kerberos = stated.get("scheme") == "kerberos"
    if given <= {"scheme", "principal"}:
        yield path, "needs `keytab`, `file` or `secretRef`" if is_kerberos else "needs `file`, `secretRef` or both"
    if not is_kerberos:
        yield from (((*path, key), "needs `scheme: kerberos`") for key in ("principal", "keytab") if key in given)
    elif {"keytab", "file"} <= given:
        yield path, "has both `keytab` and `file`; keep one"
    elif "keytab" in given and "principal" not in given:
        yield path, "needs `principal` beside `keytab`; `klist -k FILE` lists those that it holds"


def _names_proxy(part: dict[str, Any]) -> bool:
    # A misspelt key counts: it gets a message of its own, and needs no second one.
    return any(
        key.lower().replace("_", "") in ("httpproxy", "httpsproxy", "proxy") and str(value or "").strip()
        for key, value in part.items()
    )


def _scope(spec: dict[str, Any], scope: dict[str, Any], path: KeyPath) -> Mistakes:
    if not _names_proxy(scope) and not _names_proxy(spec):
        yield path, "has no proxy; set `httpsProxy` or `httpProxy` here or under `spec`"
    if not scope.get("components") and scope.get("workloads") is None:
        yield path, "reaches nothing; add `components` or `workloads`"
    if "only" in scope and not (comma_list(scope["only"]) or list_at(scope, "only")):
        yield (*path, "only"), "is empty; list what goes through the proxy, or leave `only` out"
    if scope.get("only") and scope.get("relay") is False:
        yield (*path, "relay"), "is false, but `only` needs the relay; leave `relay` out"
    if scope.get("relayPort") and not (scope.get("only") or scope.get("relay")):
        yield (*path, "relayPort"), "has no effect without `only` or `relay: true`"
    has_credentials = scope.get("credentials") or (spec.get("credentials") and not _names_proxy(scope))
    if has_credentials and isinstance(scope.get("workloads"), dict) and not dig(scope, "workloads", "namespaces"):
        yield (
            (*path, "workloads"),
            "must list its `namespaces`, because the scope has credentials "
            "and whoever can create pods in a namespace can read its Secrets",
        )


def _repeats(scopes: list[tuple[int, dict[str, Any]]]) -> Mistakes:
    first_use: dict[tuple[str, str], int] = {}
    for index, scope in scopes:
        claims = [("components", BUILT_IN.aliases.get(name, name)) for name in comma_list(scope.get("components"))]
        claims += [("name", text_at(scope, "name")), ("relayPort", str(port_at(scope, "relayPort") or ""))]
        for key, value in claims:
            if value and (other := first_use.setdefault((key, value), index)) != index:
                yield (
                    ("spec", "scopes", index, key),
                    f"{shown(value)} is also in spec.scopes[{other}]; it can be in one scope only",
                )
