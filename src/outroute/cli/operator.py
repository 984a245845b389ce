"""`outroute operator`."""

import re
from urllib.parse import urlsplit

import click

from outroute.errors import InputError
from outroute.operator.core.settings import Settings
from outroute.routing.destination import Destination

_DEFAULT_PORT = 9443
_EXTRA = ("aiohttp", "cryptography", "httpx2", "lightkube", "uvloop")


@click.command("operator")
@click.option(
    "--webhook-url",
    metavar="URL",
    help="Run outside the cluster: listen at this https URL, and have the API server call it there.",
)
@click.option("--namespace", metavar="NAME", default=Settings.namespace, show_default=True, help="Its own namespace.")
@click.option("--image", metavar="IMAGE", default="", help="The image of the relay sidecars.")
@click.option(
    "--reach",
    metavar="NAMESPACE",
    multiple=True,
    help="Touch pods, Secrets and ConfigMaps in this namespace only. Repeatable. [default: in all]",
)
@click.option(
    "--listen",
    metavar="[HOST]:PORT",
    help=f"Where the webhooks listen. [default: as in --webhook-url, or else :{_DEFAULT_PORT}]",
)
@click.option("--metrics-listen", metavar="[HOST]:PORT", help="Also serve /metrics, /healthz and /readyz without TLS.")
@click.option(
    "--lease-seconds",
    type=click.IntRange(2, 3600),
    default=15,
    show_default=True,
    help="How long after the leader's death another replica takes over.",
)
def command(
    webhook_url: str | None,
    namespace: str,
    image: str,
    reach: tuple[str, ...],
    listen: str | None,
    metrics_listen: str | None,
    lease_seconds: int,
) -> None:
    """Run the controller and the admission webhooks, which carry out the ProxyPolicy named `cluster`.

    It uses KUBECONFIG if that is set, and otherwise its pod's service account. It ignores proxy variables.

    \b
    Example, against a cluster on this machine:
      outroute schema --crd | kubectl apply -f -
      KUBECONFIG=admin.conf outroute operator --webhook-url https://127.0.0.1:9443
    """
    for option, name in (("--namespace", namespace), *(("--reach", each) for each in reach)):
        if not re.fullmatch(r"[a-z0-9](?:[a-z0-9-]{0,61}[a-z0-9])?", name):
            raise InputError(f"{option} must be the name of one namespace")
    called_at = ("", _DEFAULT_PORT) if webhook_url is None else _url_address(webhook_url)
    webhooks = _address(listen, "--listen") if listen else called_at
    probes = _address(metrics_listen, "--metrics-listen") if metrics_listen else None
    try:
        from outroute.operator.replica import run_operator
    except ModuleNotFoundError as error:
        if str(error.name).partition(".")[0] not in _EXTRA:
            raise
        raise InputError("the operator needs its extra: pip install 'outroute[operator]'") from None
    settings = Settings(namespace, (webhook_url or "").rstrip("/"), image, tuple(sorted(set(reach))))
    run_operator(settings, webhooks, probes, lease_seconds)


def _url_address(url: str) -> tuple[str, int]:
    destination = Destination.parse_or_none(url) if re.fullmatch(r"https://[^/@?#\s]+/?", url) else None
    if destination is None or (destination.address and destination.address.is_unspecified):
        raise InputError("--webhook-url must be https://HOST:PORT, as the API server can reach it, with no path")
    return destination.host, destination.written_port or 443


def _address(text: str, option: str) -> tuple[str, int]:
    try:
        parts = urlsplit(f"//{text}")
        if parts.port and not (parts.path or parts.username):
            return parts.hostname or "", parts.port
    except ValueError:
        pass
    raise InputError(f"{option} must be HOST:PORT, or :PORT for every address")
