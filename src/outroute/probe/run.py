"""Make many attempts at once."""

import asyncio
import contextlib
import os
import socket
import ssl
from collections.abc import Callable, Collection, Iterable, Mapping
from ipaddress import ip_network

from outroute.analysis.findings import Finding, Severity, worst_first
from outroute.analysis.flows import Flow
from outroute.authentication import authenticator_for
from outroute.cluster.facts import Facts
from outroute.errors import InputError
from outroute.probe.attempts import Attempt, Way, is_metadata
from outroute.probe.dial import Settings, dial
from outroute.probe.verdicts import Result, Verdict
from outroute.routing.destination import Network, parse_address
from outroute.routing.proxies import Credentials

TIMEOUT = 10
PARALLEL = 16
# Go's own list. The bundle's OpenSSL knows only the place of the distribution that it was built on.
_SYSTEM_BUNDLES = (
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/ssl/ca-bundle.pem",
    "/etc/ssl/cert.pem",
)


def trusting(certificates: Iterable[str]) -> ssl.SSLContext:
    """This machine's roots and these, checked about as strictly as Go does."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    context.load_default_certs()
    for path in () if "SSL_CERT_FILE" in os.environ else _SYSTEM_BUNDLES:
        with contextlib.suppress(OSError):
            context.load_verify_locations(path)
            break
    try:
        for certificate in certificates:
            context.load_verify_locations(cadata=certificate)
    except ssl.SSLError:
        raise InputError("a certificate in `trustedCA` or --ca-file is damaged; export it again, as PEM") from None
    return context


def run_attempts(
    attempts: Collection[Attempt],
    settings: Settings,
    parallel: int = PARALLEL,
    on_result: Callable[[Attempt, Result], None] = lambda attempt, result: None,
) -> dict[Attempt, Result]:
    results: dict[Attempt, Result] = {}
    authenticators = {each: authenticator_for(each) for attempt in attempts if (each := attempt.way.credentials)}
    first_tries = {credentials: asyncio.Lock() for credentials in authenticators}
    refusals: dict[Credentials, Result] = {}

    async def try_one(attempt: Attempt, slots: asyncio.Semaphore) -> Result:
        credentials = attempt.way.credentials
        async with slots:
            known, authenticator = (
                (refusals.get(credentials), authenticators[credentials]) if credentials else (None, None)
            )
            results[attempt] = known or await dial(attempt, settings, authenticator)
        on_result(attempt, results[attempt])
        return results[attempt]

    async def try_way(way: Way, same: list[Attempt], slots: asyncio.Semaphore) -> None:
        """Credentials are tried once before the rest, since a burst of wrong passwords locks the account."""
        while way.credentials and same:
            async with first_tries[way.credentials]:
                result = await try_one(same.pop(0), slots)
                if result.verdict is Verdict.PASSWORD_REFUSED:
                    refusals[way.credentials] = result
            # A proxy may deny a host before it looks at the credentials.
            if result.verdict is not Verdict.DENIED and not result.are_credentials_untried:
                break
        await asyncio.gather(*(try_one(attempt, slots) for attempt in same))

    async def try_all() -> None:
        by_way: dict[Way, list[Attempt]] = {}
        for attempt in attempts:
            by_way.setdefault(attempt.way, []).append(attempt)
        slots = asyncio.Semaphore(parallel)
        await asyncio.gather(*(try_way(way, same, slots) for way, same in by_way.items()))

    asyncio.run(try_all())
    return {attempt: results[attempt] for attempt in attempts}


Weigh = Callable[[Flow, Result], Severity]


def usual_severity(flow: Flow, result: Result) -> Severity:
    return "error" if result.is_failure and not flow.call.is_optional else "warning"


def result_findings(
    flows: Mapping[Attempt, list[Flow]], results: Mapping[Attempt, Result], weigh: Weigh = usual_severity
) -> list[Finding]:
    findings: dict[tuple[Result, Severity], Finding] = {}
    for attempt, result in results.items():
        for flow in flows[attempt] if result.verdict is not Verdict.OK else ():
            fix, severity = result.fix, weigh(flow, result)
            if attempt.way.proxy and flow.expectation.route == "direct" and not result.is_about_proxy:
                entry = f"auto:{flow.call.needs}" if attempt.is_inside and flow.call.needs else attempt.destination.host
                fix = f"It ought to go direct, as {flow.expectation.why}: add `{entry}` to noProxy."
            destination = None if result.is_about_proxy else flow.call.label
            finding = Finding(result.verdict.value, severity, flow.component, result.detail, fix, destination)
            findings.setdefault((result, severity), finding)
    return worst_first(findings.values())


def has_cluster_address(facts: Facts) -> bool:
    hosts = [server.host for server in facts.advertise_addresses]
    hosts += [host for node in facts.nodes.values() for _, host in node.addresses]
    addresses = [address for host in hosts if (address := parse_address(host))]
    return any(map(_has_address_in, (*facts.node_cidrs, *facts.pod_cidrs, *map(ip_network, addresses))))


def _has_address_in(network: Network) -> bool:
    """Connecting a UDP socket sends nothing, and shows which address this machine would send from."""
    target = str(network[min(1, network.num_addresses - 1)])
    if is_metadata(target):
        return False
    try:
        with socket.socket(socket.AF_INET if network.version == 4 else socket.AF_INET6, socket.SOCK_DGRAM) as unused:
            unused.connect((target, 9))
            own = parse_address(unused.getsockname()[0])
    except OSError:
        return False
    return own is not None and own in network
