"""Make many attempts at once."""

import asyncio
import contextlib
import os
import ssl
from collections.abc import Callable, Collection, Iterable, Mapping

from outroute.analysis.findings import Finding, Severity, worst_first
from outroute.analysis.flows import Flow
from outroute.errors import InputError
from outroute.probe.attempts import Attempt, Way
from outroute.probe.dial import Settings, dial
from outroute.probe.verdicts import Result, Verdict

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

    async def try_one(attempt: Attempt, slots: asyncio.Semaphore, known: Result | None = None) -> Result:
        async with slots:
            results[attempt] = known or await dial(attempt, settings)
        on_result(attempt, results[attempt])
        return results[attempt]

    async def try_way(way: Way, same: list[Attempt], slots: asyncio.Semaphore) -> None:
        """A login is tried once before the rest, since a burst of wrong passwords locks the account."""
        refusal = None
        while way.login and same:
            result = await try_one(same.pop(0), slots)
            refusal = result if result.verdict is Verdict.PASSWORD_REFUSED else None
            # A proxy may deny a host before it looks at the login.
            if result.verdict is not Verdict.DENIED:
                break
        await asyncio.gather(*(try_one(attempt, slots, refusal) for attempt in same))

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
            cure, severity = result.cure, weigh(flow, result)
            if attempt.way.proxy and flow.expectation.route == "direct" and not result.is_about_proxy:
                entry = f"auto:{flow.call.needs}" if attempt.is_inside and flow.call.needs else attempt.destination.host
                cure = f"It ought to go direct, as {flow.expectation.why}: add `{entry}` to noProxy."
            destination = None if result.is_about_proxy else flow.call.label
            finding = Finding(result.verdict.value, severity, flow.component, result.detail, cure, destination)
            findings.setdefault((result, severity), finding)
    return worst_first(findings.values())
