"""The proxy re-signs TLS, and a container that goes through it does not trust its certificate authority."""

import re
from collections.abc import Iterator
from functools import cache, partial

from outroute.analysis.callers import Caller
from outroute.analysis.findings import Finding
from outroute.analysis.model import Analysis
from outroute.analysis.variables import proxies_in
from outroute.cluster.calls.call import Call, Side
from outroute.cluster.loaded_files import prepares_files
from outroute.cluster.trust import ExtraCA, extra_ca, objects_set_trust, proxy_cas, trust_settings
from outroute.programs.images import repository_of

# By client, where it does not read the system's store: what shows that it was told, and the setting to name.
_OWN_STORES = {
    "node": (r"NODE_EXTRA_CA_CERTS|use-(openssl|system)-ca|USE_SYSTEM_CA|REJECT_UNAUTHORIZED", "NODE_EXTRA_CA_CERTS"),
    "java": (r"(?i)trust-?store|cacerts|keytool|USE_SYSTEM_CA_CERTS", "-Djavax.net.ssl.trustStore"),
    "python-requests": (r"(REQUESTS|CURL)_CA_BUNDLE|PIP_CERT|certifi\b", "REQUESTS_CA_BUNDLE"),
    "python-botocore": (r"(AWS|REQUESTS)_CA_BUNDLE|ca.bundle|certifi\b", "AWS_CA_BUNDLE"),
}
_SYMPTOM = "x509: certificate signed by unknown authority"


def ca_not_trusted(analysis: Analysis) -> Iterator[Finding]:
    inventory = analysis.inventory
    proxied = [
        c for c in analysis.callers if c.env and c.process.container and not c.process.spec and proxies_in(c.env)
    ]
    proxied = [caller for caller in proxied if not caller.process.is_managed]
    holders = [
        (c, ca) for c in proxied if c.is_main and _has_mounts(c) and (ca := extra_ca(c.process, inventory.store))
    ]
    if not proxied:
        return
    of_the_site = next(proxy_cas(inventory), None)
    of_the_site = next((f"{c.component}, which trusts {ca.how}," for c, ca in holders if ca.is_the_proxys), of_the_site)
    if not (holders or of_the_site):
        return
    by_likeness = {mark: (c, ca) for c, ca in reversed(holders) for mark in _marks(c, ca.is_the_proxys)}
    is_set_elsewhere = cache(partial(objects_set_trust, inventory))
    for caller in proxied:
        call = next(iter(_tls_calls(caller)), None)
        container = caller.process.container
        if container and not call and (caller.process.program or prepares_files(container)):
            continue  # It is known to call nothing outside.
        like = next((by_likeness[mark] for mark in _marks(caller, True) if mark in by_likeness), None)
        if not (like or (call and of_the_site)) or trust_settings(caller.process, inventory.store):
            continue
        if like and like[0].process.workload is caller.process.workload:
            yield _finding(caller, call, f"its sibling `{_name(like[0])}` trusts {like[1].how}")
        elif not is_set_elsewhere():
            sign = f"{like[0].component} trusts {like[1].how}" if like else f"{of_the_site} shows that it re-signs TLS"
            yield _finding(caller, call, sign)
    for caller, ca in holders:
        yield from _store_not_read(caller, ca, trust_settings(caller.process, inventory.store))


def _has_mounts(caller: Caller) -> bool:
    return bool(caller.process.container and "volumeMounts" in caller.process.container.data)


def _name(caller: Caller) -> str:
    return caller.process.container.name if caller.process.container else ""


def _tls_calls(caller: Caller) -> list[Call]:
    flows = (check.flow for check in caller.checks if check.flow.decision.route == "proxy" and not check.wrong)
    return [
        f.call for f in flows if f.call.side is Side.OUTSIDE and any(d.scheme == "https" for d in f.call.destinations)
    ]


def _marks(caller: Caller, counts_the_pod: bool) -> list[object]:
    """What makes two containers alike: their pod, their image in one namespace, or a call through the proxy."""
    workload, container = caller.process.workload, caller.process.container
    assert workload and container
    image = (workload.manifest.namespace, repository_of(container.image))
    pod = [id(workload)] if counts_the_pod else []
    return [*pod, image, *(call.label for call in _tls_calls(caller))]


def _finding(caller: Caller, call: Call | None, sign: str) -> Finding:
    message = (
        f"The container `{_name(caller)}` goes through the proxy with only its image's trust store, although {sign}. "
        f"If the proxy's CA is not in the image, {f'the call to {call.label}' if call else 'every outside call'} "
        "fails on the certificate."
    )
    fix = "Give it the same CA. `inject` does that for a policy with `trustedCA`."
    affects = ((caller.component, call.label),) if call else ()
    where, label = caller.process.location, call.label if call else None
    return Finding("ca-not-trusted", "warning", caller.component, message, fix, label, where, _SYMPTOM, affects=affects)


def _store_not_read(caller: Caller, ca: ExtraCA, settings: str) -> Iterator[Finding]:
    families = {"node" if client.id.startswith("node") else client.id for client in caller.routing.clients}
    if len(families) > 1 or not ca.is_the_proxys or (family := families.pop()) not in _OWN_STORES:
        return
    sign, setting = _OWN_STORES[family]
    if not re.search(sign, settings):
        message = (
            f"The container `{_name(caller)}` has {ca.how}, but {family} has a trust store of its own, "
            f"and needs {setting} for the proxy's certificate."
        )
        fix, where = f"Point {setting} at the CA.", caller.process.location
        yield Finding("ca-not-trusted", "warning", caller.component, message, fix, None, where, _SYMPTOM)
